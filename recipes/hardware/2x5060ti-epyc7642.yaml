schema: 1
description: Two RTX 5060 Ti 16 GB on two EPYC 7642
extends: _epyc7642.yaml
gpu: RTX 5060 Ti
gpus: 2
