schema: 1
description: DeepSeek-V4-Flash-0731 on one B200 node, for low latency
source: guqiong96/Lsglang:docs/src/snippets/configs/deepseek-ai/deepseek-v4.jsx@a7fee3c, a mirror of the SGLang cookbook
model: deepseek-v4-flash-0731
hardware: 8xb200
extends: ../_cookbook.yaml
args:
  trust-remote-code: true
  tp-size: 8
  moe-runner-backend: flashinfer_mxfp4
  speculative-algorithm: DSPARK
  disable-flashinfer-autotune: true
  swa-full-tokens-ratio: 0.1
  mem-fraction-static: 0.90
