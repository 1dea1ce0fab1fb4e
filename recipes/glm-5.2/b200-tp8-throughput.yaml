schema: 1
description: GLM-5.2 NVFP4 on one B200 node, for throughput
model: glm-5.2-nvfp4
hardware: 8xb200
extends: _cookbook.yaml
args:
  tp-size: 8
  dp-size: 8
  enable-dp-attention: true
  chunked-prefill-size: 32768
  mem-fraction-static: 0.92
  max-running-requests: 512
