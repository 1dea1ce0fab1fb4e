# What Lsglang's own launch scripts have in common.
schema: 1
env:
  LK_MOE_HYBRID_ENABLED: 1
  LK_THREADS: "{{ hardware.cores // (hardware.gpus or 1) }}"
  LK_THREAD_BINDING: NUMA_NODE
  LK_NUMA_INTERLEAVE: 1
  LK_POWER_SAVING: 1
  LK_GPU_RESIDENT_MOE_LAYERS: ""
  LK_GPU_PREFILL_MIN_TOKENS: 1024
  LK_GPU_PREFILL_ENGINE: cutlass
  LK_GPU_PREFILL_D_SLOTS: 16384
  OMP_NUM_THREADS: 1
  CUDA_DEVICE_ORDER: PCI_BUS_ID
  GLIBC_TUNABLES: glibc.malloc.thp_enabled=0
  GLOO_SOCKET_IFNAME: lo
  NCCL_SOCKET_IFNAME: lo
  SGLANG_SKIP_P2P_CHECK: 1
  SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK: 0
  SGLANG_UNIFIED_RADIX_TREE_CORE_BACKEND: python
  FLASHINFER_USE_CUDA_NORM: 1
  FLASHINFER_DISABLE_VERSION_CHECK: 1
args:
  port: 8070
  trust-remote-code: true
  sleep-on-idle: true
  reasoning-parser: auto
  tool-call-parser: auto
  max-running-requests: 2
  max-total-tokens: 262144
  chunked-prefill-size: 1024
  enable-hierarchical-cache: true
  hicache-ratio: 4
  disable-shared-experts-fusion: true
  cuda-graph-backend-prefill: disabled
  warmups: prefill_shapes
differences:
  args.host: Upstream listens on every address without an API key. The default is loopback.
  args.model-path: Upstream names a folder on its own disk. Yours goes under `models` in the site file.
  env.CUDA_VISIBLE_DEVICES: GPU indices belong to one machine, so they go in the site file.
  env.LK_GPU_PREFETCH_WINDOW: Lsglang has not read it since 1.7.0.
