schema: 1
description: Qwen3.8-Flash-Next on two RTX 3090s
source: guqiong96/Lsglang:launch/sglang_serve_qwen38_tp2_3090.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: qwen3.8-flash-next-nvfp4
hardware: 2x3090-epyc7642
extends: _lsglang.yaml
env:
  LK_POOL_SLOTS: 69
  LK_GPU_PREFILL_SUB_M: 65536
  LK_GPU_PREFILL_WAVE_EXPERTS: 128
args:
  tensor-parallel-size: 2
  mem-fraction-static: 0.95
  moe-runner-backend: marlin
variants:
  mtp:
    description: With MTP drafting
    source: guqiong96/Lsglang:launch/sglang_serve_qwen38_mtp_tp2_3090.sh@cac4e24
    extends: _mtp.yaml
    env:
      LK_POOL_LOG: 0
      LK_GPU_PREFILL_SUB_M: 32768
    args:
      cuda-graph-backend-prefill: disabled
