# DSPARK drafting for the DeepSeek-V4 family on Lsglang, with the draft's experts in host RAM too.
schema: 1
env:
  LK_GPU_RESIDENT_MOE_LAYERS_SPEC: ""
args:
  speculative-algorithm: DSPARK
  speculative-dspark-block-size: 5
  speculative-attention-mode: decode
