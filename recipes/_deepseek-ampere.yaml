# Lsglang's Marlin path for the DeepSeek-V4 family's FP8 layers on SM8x cards.
schema: 1
env:
  SGLANG_SM8X_MARLIN_GROUP32: 1
  SGLANG_SM8X_MARLIN_GROUP32_ONLY: 1
