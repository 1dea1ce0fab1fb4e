schema: 1
description: DeepSeek-V4.1-Flash on two RTX 5060 Ti
source: guqiong96/Lsglang:launch/sglang_serve_dsv41_tp2_5060ti.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: deepseek-v4.1-flash-1017
hardware: 2x5060ti-epyc7642
extends: [_lsglang.yaml, _staged.yaml]
env:
  LK_POOL_SLOTS: 12
  LK_POOL_LOG: 0
  LK_GPU_PREFILL_QUANT: w4a4
  LK_GPU_PREFILL_SUB_M: 8192
  SGLANG_LOGPROB_CHUNK_SIZE: 64
  # These four need a DeepGEMM build with SM120 kernels.
  SGLANG_ENABLE_JIT_DEEPGEMM: 1
  SGLANG_FP8_PAGED_MQA_LOGITS_TORCH: 0
  SGLANG_OPT_FP8_WO_A_GEMM: 1
  SGLANG_OPT_DEEPGEMM_HC_PRENORM: 1
args:
  port: 8072
  tensor-parallel-size: 2
  mem-fraction-static: 0.90
unset: [env.FLASHINFER_DISABLE_VERSION_CHECK]
differences:
  env.SGLANG_DEBUG_SWA_REPLAY_MATCH: A debugging switch that upstream left on.
