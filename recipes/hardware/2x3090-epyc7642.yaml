schema: 1
description: Two RTX 3090s on two EPYC 7642
extends: _epyc7642.yaml
gpu: RTX 3090
gpus: 2
