schema: 1
description: GLM-5.3-Flash on two RTX 3090s
source: guqiong96/Lsglang:launch/sglang_serve_glm53_tp2_3090.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: glm-5.3-flash-nvfp4
hardware: 2x3090-epyc7642
extends: _lsglang.yaml
env:
  LK_POOL_SLOTS: 16
  LK_GPU_PREFILL_WAVE_EXPERTS: 96
args:
  tensor-parallel-size: 2
  mem-fraction-static: 0.80
