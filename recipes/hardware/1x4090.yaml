schema: 1
description: One RTX 4090 in a desktop with 16 cores and 256 GiB of RAM
gpu: RTX 4090
gpus: 1
cores: 16
ram_gb: 256
