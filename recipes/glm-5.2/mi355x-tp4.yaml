schema: 1
description: GLM-5.2 MXFP4 on four MI355X, for low latency
engine: sglang@0.5.16
image: lmsysorg/sglang-rocm:v0.5.16-rocm720-mi35x-20260728
model: glm-5.2-mxfp4
hardware: 4xmi355x
extends: _cookbook.yaml
args:
  trust-remote-code: true
  tp-size: 4
  kv-cache-dtype: fp8_e4m3
  dsa-prefill-backend: tilelang
  dsa-decode-backend: tilelang
  chunked-prefill-size: 131072
  mem-fraction-static: 0.80
  watchdog-timeout: 1200
