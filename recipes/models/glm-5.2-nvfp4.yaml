schema: 1
description: GLM-5.2 with NVFP4 routed experts
extends: _glm-5.2.yaml
path: nvidia/GLM-5.2-NVFP4
weights_gb: 465
draft_gb: 19.8  # counted from the config's shapes
config:
  quantization_config: {quant_method: modelopt, quant_algo: NVFP4, kv_cache_quant_algo: FP8}
args:
  quantization: modelopt_fp4
