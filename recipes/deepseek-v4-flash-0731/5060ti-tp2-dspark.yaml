schema: 1
description: DeepSeek-V4-Flash-0731 on two RTX 5060 Ti, with DSPARK drafting
source: guqiong96/Lsglang:launch/sglang_serve_0731_dspark_tp2_5060ti.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: deepseek-v4-flash-0731
hardware: 2x5060ti-epyc7642
extends: [_lsglang.yaml, ../_dspark.yaml]
env:
  LK_POOL_SLOTS: 12
  LK_GPU_PREFILL_QUANT: w4a4
args:
  port: 8072
  tensor-parallel-size: 2
  mem-fraction-static: 0.92
  disable-custom-all-reduce: true
