schema: 1
extends: ../_lsglang.yaml
env:
  LK_GPU_PREFILL_SUB_M: 16384
args:
  served-model-name: GLM-5.3-Flash-NVFP4
  max-mamba-cache-size: 11
unset: [env.SGLANG_SKIP_P2P_CHECK, args.reasoning-parser, args.tool-call-parser]
