schema: 1
description: Qwen3.8-Flash-Next on two RTX 3090s and two RTX 5060 Ti, with MTP drafting
source: guqiong96/Lsglang:launch/sglang_serve_qwen38_mtp_tp4.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: qwen3.8-flash-next-nvfp4
hardware: 2x3090-2x5060ti-epyc7642
extends: [_lsglang.yaml, _mtp.yaml, ../_four-gpus.yaml]
env:
  LK_POOL_SLOTS: 69
  LK_POOL_LOG: 0
  LK_GPU_PREFILL_WAVE_EXPERTS: 64
  SGLANG_SKIP_P2P_CHECK: 1
args:
  moe-runner-backend: marlin
differences:
  args.ple-offload-dir: A folder on upstream's disk. Yours goes under `args` in the site file.
variants:
  nvme:
    description: The per-layer embedding table stays on disk
    source: guqiong96/Lsglang:launch/sglang_serve_qwen38_mtp_tp4_nvme.sh@cac4e24
    extends: ../_nvme.yaml
    args:
      ple-offload-backend: nvme
