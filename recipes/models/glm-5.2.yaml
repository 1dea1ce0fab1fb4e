schema: 1
description: GLM-5.2 in BF16
extends: _glm-5.2.yaml
path: zai-org/GLM-5.2
