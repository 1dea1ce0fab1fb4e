schema: 1
description: GLM-5.2 NVFP4 on one GB300 node, for low latency
model: glm-5.2-nvfp4
hardware: 4xgb300
extends: [_cookbook.yaml, ../_eagle.yaml]
args:
  tp-size: 4
  speculative-num-steps: 5
  speculative-num-draft-tokens: 6
  chunked-prefill-size: 8192
  max-prefill-tokens: 8192
  mem-fraction-static: 0.85
  max-running-requests: 16
  cuda-graph-max-bs-decode: 16
