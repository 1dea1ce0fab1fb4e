schema: 1
extends: ../_mtp.yaml
env:
  LK_GPU_RESIDENT_MOE_LAYERS_SPEC: ""
