schema: 1
description: Qwen3.6-35B-A3B on two RTX 5060 Ti, with MTP drafting
source: guqiong96/Lsglang:launch/sglang_serve_qwen36_mtp_tp2_5060ti.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: qwen3.6-35b-a3b-nvfp4
hardware: 2x5060ti-epyc7642
extends: [_lsglang.yaml, _mtp.yaml, ../_nvfp4-sm120.yaml]
args:
  tensor-parallel-size: 2
  chunked-prefill-size: 4096
  moe-runner-backend: sm12x_nvfp4_bf16
