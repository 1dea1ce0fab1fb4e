schema: 1
description: GLM-5.2 in BF16 across two H200 nodes, for low latency
model: glm-5.2
hardware: {gpu: H200, gpus: 8, nodes: 2}
extends: [_cookbook.yaml, ../_eagle.yaml]
args:
  tp-size: 16
  speculative-num-steps: 5
  speculative-num-draft-tokens: 6
  mem-fraction-static: 0.85
differences:
  args.node-rank: &at-launch Each node gets it as it is launched.
  args.dist-init-addr: *at-launch
