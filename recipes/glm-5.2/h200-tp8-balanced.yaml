schema: 1
description: GLM-5.2 FP8 on one H200 node, balancing latency and throughput
model: glm-5.2-fp8
hardware: 8xh200
extends: [_cookbook.yaml, ../_eagle.yaml]
args:
  tp-size: 8
  dp-size: 8
  enable-dp-attention: true
  moe-a2a-backend: deepep
  speculative-num-steps: 1
  speculative-num-draft-tokens: 2
  mem-fraction-static: 0.85
  chunked-prefill-size: 32768
  max-running-requests: 256
