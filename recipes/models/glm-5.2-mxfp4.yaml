schema: 1
description: GLM-5.2 in MXFP4
extends: _glm-5.2.yaml
path: amd/GLM-5.2-MXFP4
config:
  expert_dtype: fp4
