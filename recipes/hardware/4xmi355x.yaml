schema: 1
description: One node of four MI355X
gpu: MI355X
gpus: 4
