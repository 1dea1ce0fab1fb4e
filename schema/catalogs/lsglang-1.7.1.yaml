# From Lsglang's source, README, release notes and launch scripts. Its parser was not available.
schema: 1
engine: lsglang@1.7.1
base: lsglang@1.7.0
partial: true
variables:
  LK_POOL_MBOX_SPLIT: {type: switch, default: "0"}
  LK_POOL_DECODE_ENGINE: {type: string, choices: [gemv, sm12x], default: "gemv"}
# Defaults that a source confirms as unchanged. All others are carried forward as assumed.
confirmed:
  [LK_MOE_HYBRID_ENABLED, LK_NUMA_INTERLEAVE, LK_HF_MBOX, LK_MOE_LAYERWISE_LOAD, LK_GPU_RESIDENT_MOE_LAYERS,
   LK_GPU_RESIDENT_MOE_LAYERS_SPEC, LK_GPU_RESIDENT_MOE_LAYERS_MTP, LK_GPU_RESIDENT_MOE_LAYERS_DSPARK,
   LK_GPU_PREFILL_MIN_TOKENS, LK_GPU_PREFILL_ENGINE, LK_GPU_PREFILL_SM120_W4A4, LK_GPU_PREFILL_WAVE_EXPERTS,
   LK_GPU_PREFILL_D_SLOTS, LK_GPU_PREFILL_SUB_M, LK_POOL_SLOTS, LK_POOL_DECODE, LK_POOL_WINDOW, LK_POOL_INFLIGHT,
   LK_VERIFY_RESIDENT, LK_VERIFY_SKIP_MISS, LK_POOL_LOG, LK_ROUTE_PROBE, LK_PLE_PROBE, LK_PP_DEBUG, LK_PLE_PROBE_DUMP]
