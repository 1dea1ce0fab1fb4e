schema: 1
description: Qwen3.6-35B-A3B on two RTX 3090s
source: guqiong96/Lsglang:launch/sglang_serve_qwen36_tp2_3090.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: qwen3.6-35b-a3b-nvfp4
hardware: 2x3090-epyc7642
extends: _lsglang.yaml
env:
  LK_GPU_RESIDENT_MOE_LAYERS: 0-1,38-39
  LK_GPU_PREFILL_WAVE_EXPERTS: 128
args:
  tensor-parallel-size: 2
  chunked-prefill-size: 8192
variants:
  mtp:
    description: With MTP drafting and an FP8 KV cache
    source: guqiong96/Lsglang:launch/sglang_serve_qwen36_mtp_tp2_3090.sh@cac4e24
    extends: _mtp.yaml
    args:
      mem-fraction-static: 0.95
