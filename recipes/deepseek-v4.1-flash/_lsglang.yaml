schema: 1
extends: ../_lsglang.yaml
env:
  LK_GPU_PREFILL_WAVE_EXPERTS: 64
  SGLANG_ENABLE_DSV41_ENGRAM_HOST_TABLE: 1
  SGLANG_LOGPROB_CHUNK_SIZE: 256
args:
  served-model-name: DeepSeek-V4.1-Flash-1017
  enable-decoder-swa-bounded-replay: true
