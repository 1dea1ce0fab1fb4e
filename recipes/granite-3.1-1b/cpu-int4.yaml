schema: 1
description: Granite 3.1 1B with no GPU, its experts quantised to INT4 as they load
extends: cpu.yaml
env:
  LSG_QUANTIZE: int4
variants:
  fp8: {description: FP8 in blocks of 128, env: {LSG_QUANTIZE: fp8}}
  mxfp4: {description: MXFP4, env: {LSG_QUANTIZE: mxfp4}}
  nvfp4: {description: NVFP4, env: {LSG_QUANTIZE: nvfp4}}
