schema: 1
extends: ../_qwen.yaml
env:
  LK_POOL_SLOTS: 128
args:
  served-model-name: Qwen3.6-35B-A3B-NVFP4
  mem-fraction-static: 0.90
unset: [env.GLIBC_TUNABLES, env.GLOO_SOCKET_IFNAME, env.NCCL_SOCKET_IFNAME, env.FLASHINFER_DISABLE_VERSION_CHECK]
