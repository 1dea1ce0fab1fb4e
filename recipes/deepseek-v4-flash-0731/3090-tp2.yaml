schema: 1
description: DeepSeek-V4-Flash-0731 on two RTX 3090s
source: guqiong96/Lsglang:launch/sglang_serve_0731_tp2_3090.sh@cac4e24
status: reported
engine: lsglang@1.7.5
model: deepseek-v4-flash-0731
hardware: 2x3090-epyc7642
extends: [_lsglang.yaml, ../_deepseek-ampere.yaml]
env:
  LK_POOL_SLOTS: 32
args:
  tensor-parallel-size: 2
  mem-fraction-static: 0.90
variants:
  dspark:
    description: With DSPARK drafting
    source: guqiong96/Lsglang:launch/sglang_serve_0731_dspark_tp2_3090.sh@cac4e24
    extends: ../_dspark.yaml
    env:
      LK_POOL_SLOTS: 24
