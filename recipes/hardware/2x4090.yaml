schema: 1
description: Two RTX 4090s in a workstation with 32 cores and 768 GiB of RAM
gpu: RTX 4090
gpus: 2
cores: 32
ram_gb: 768
