# What Lsglang's launches of the Qwen models with linear attention have in common.
schema: 1
extends: _lsglang.yaml
env:
  LK_GPU_PREFILL_SUB_M: 32768
args:
  mamba-radix-cache-strategy: extra_buffer_lazy
  mamba-max-states-per-path: 2
  mamba-track-interval: 256
  max-mamba-cache-size: 11
