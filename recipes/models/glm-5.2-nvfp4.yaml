schema: 1
description: GLM-5.2 with NVFP4 routed experts
extends: _glm-5.2.yaml
path: nvidia/GLM-5.2-NVFP4
weights_gb: 465
config:
  quantization_config: {quant_method: modelopt, quant_algo: NVFP4}
args:
  quantization: modelopt_fp4
