schema: 1
description: GLM-5.2 in FP8
extends: _glm-5.2.yaml
path: zai-org/GLM-5.2-FP8
config:
  quantization_config: {quant_method: fp8, weight_block_size: [128, 128]}
