schema: 1
description: Two RTX 3090s and two RTX 5060 Ti 16 GB on two EPYC 7642
extends: _epyc7642.yaml
gpu: [RTX 3090, RTX 5060 Ti, RTX 5060 Ti, RTX 3090]
gpus: 4
