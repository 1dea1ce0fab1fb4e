# The host of Lsglang's launch scripts: two EPYC 7642 (AVX2) with DDR4.
schema: 1
cores: 96
threads_per_core: 2
numa_nodes: 8
ram_gb: 1024
