schema: 1
description: DeepSeek-V4.1-Flash on two RTX 3090s and two RTX 5060 Ti
source: guqiong96/Lsglang:launch/sglang_serve_dsv41_tp4.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: deepseek-v4.1-flash-1017
hardware: 2x3090-2x5060ti-epyc7642
extends: [_lsglang.yaml, _staged.yaml, ../_deepseek-ampere.yaml, ../_four-gpus.yaml]
env:
  LK_POOL_SLOTS: 16
  LK_GPU_PREFILL_SUB_M: 8192
unset: [args.cuda-graph-backend-prefill]
differences:
  env.LK_GPU_RESIDENT_MOE_LAYERS_SPEC: &no-draft It concerns a draft model, and this launch has none.
  args.speculative-attention-mode: *no-draft
