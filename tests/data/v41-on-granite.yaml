schema: 1
description: DeepSeek-V4.1's tuning, pin included, on Granite and the bundled engine with the CPU as its device
extends: ../../recipes/deepseek-v4.1-flash/3090-tp2.yaml
engine: hybrid
model: granite-3.1-1b
hardware: auto
unset:
  - env.LK_THREADS
  - env.LK_GPU_PREFILL_ENGINE
  - env.LK_GPU_PREFILL_SUB_M
  - env.LK_GPU_PREFILL_D_SLOTS
  - env.LK_GPU_PREFILL_WAVE_EXPERTS
  - env.SGLANG_SM8X_MARLIN_GROUP32
  - env.SGLANG_SM8X_MARLIN_GROUP32_ONLY
  - env.SGLANG_ENABLE_DSV41_ENGRAM_HOST_TABLE
  - args.tensor-parallel-size
  - args.mem-fraction-static
  - args.reasoning-parser
  - args.tool-call-parser
  - args.enable-hierarchical-cache
  - args.hicache-ratio
  - args.warmups
  - args.served-model-name
  - args.enable-decoder-swa-bounded-replay
env:
  TORCHDYNAMO_DISABLE: 1
args:
  device: cpu
  enable-metrics: true
  context-length: 2048
  max-total-tokens: 4096
