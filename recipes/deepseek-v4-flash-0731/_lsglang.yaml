# LK_POOL_NO_STAGE stays unset: this model gains from the direct fills that are the default since 1.7.2.
schema: 1
extends: ../_lsglang.yaml
env:
  LK_GPU_PREFILL_SUB_M: 16384
  LK_GPU_PREFILL_WAVE_EXPERTS: 128
  SGLANG_ENABLE_DSV41_ENGRAM_HOST_TABLE: 1
args:
  served-model-name: DeepSeek-V4-Flash-0731
