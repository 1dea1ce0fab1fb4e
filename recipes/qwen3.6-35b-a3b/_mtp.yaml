schema: 1
extends: ../_mtp.yaml
env:
  LK_GPU_RESIDENT_MOE_LAYERS: 0-1,33-34
args:
  kv-cache-dtype: fp8_e4m3
  speculative-draft-kv-cache-dtype: fp8_e4m3
