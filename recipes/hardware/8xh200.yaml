schema: 1
description: One node of eight H200
gpu: H200
gpus: 8
