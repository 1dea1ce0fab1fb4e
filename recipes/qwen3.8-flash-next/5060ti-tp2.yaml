schema: 1
description: Qwen3.8-Flash-Next on two RTX 5060 Ti
source: guqiong96/Lsglang:launch/sglang_serve_qwen38_tp2_5060ti.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: qwen3.8-flash-next-nvfp4
hardware: 2x5060ti-epyc7642
extends: [_lsglang.yaml, ../_nvfp4-sm120.yaml]
env:
  LK_POOL_SLOTS: 16
args:
  tensor-parallel-size: 2
  mem-fraction-static: 0.80
  moe-runner-backend: sm12x_nvfp4_bf16
variants:
  mtp:
    description: With MTP drafting
    source: guqiong96/Lsglang:launch/sglang_serve_qwen38_mtp_tp2_5060ti.sh@cac4e24
    extends: _mtp.yaml
    args:
      mem-fraction-static: 0.82
    unset: [args.moe-runner-backend]
