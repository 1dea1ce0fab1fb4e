schema: 1
description: One node of eight B200
gpu: B200
gpus: 8
