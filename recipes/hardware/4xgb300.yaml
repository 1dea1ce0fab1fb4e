schema: 1
description: One node of four GB300
gpu: GB300
gpus: 4
