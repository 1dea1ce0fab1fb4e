# What the extracted catalog cannot tell of Lsglang's own variables: from its source, README and release notes.
schema: 1
engine: lsglang@1.6.5
variables:
  LK_MOE_HYBRID_ENABLED: {type: switch, default: "0"}
  LK_THREADS: {type: int}
  LK_THREAD_BINDING: {type: string, choices: [CPU_CORE, NUMA_NODE]}
  LK_NUMA_INTERLEAVE: {type: switch, default: "1"}
  LK_NUMA_HUGE: {type: switch, digits_only: true}
  LK_NUMA_ILP: {type: switch, digits_only: true}
  LK_POWER_SAVING: {type: switch, digits_only: true}
  LK_HF_MBOX: {type: int, default: "1"}
  LK_MOE_LAYERWISE_LOAD: {type: switch, default: "0"}
  LK_GPU_RESIDENT_MOE_LAYERS: {type: layers, default: null}
  LK_GPU_RESIDENT_MOE_LAYERS_SPEC: {type: layers, default: null}
  LK_GPU_RESIDENT_MOE_LAYERS_MTP: {type: layers, default: null}
  LK_GPU_RESIDENT_MOE_LAYERS_DSPARK: {type: layers, default: null}
  LK_GPU_PREFILL_MIN_TOKENS: {type: int, default: "0"}
  LK_GPU_PREFILL_ENGINE: {type: string, choices: [cutlass, triton], default: "cutlass"}
  LK_GPU_PREFILL_WAVE_EXPERTS: {type: int, default: "-1"}
  LK_GPU_PREFILL_D_SLOTS: {type: int, default: "0"}
  LK_GPU_PREFILL_SUB_M: {type: int, default: "0"}
  LK_GPU_PREFETCH_WINDOW: {type: int, default: "1"}
  LK_GPU_RESERVE_GB: {type: float, default: "0"}
  LK_POOL_SLOTS: {type: int, default: "0"}
  LK_POOL_DECODE: {type: switch, computed: true}
  LK_POOL_WINDOW: {type: int, default: "32"}
  LK_POOL_INFLIGHT: {type: int, default: "16"}
  LK_POOL_STAGE: {type: string}
  LK_VERIFY_RESIDENT: {type: switch, digits_only: true, default: "0"}
  LK_VERIFY_SKIP_MISS: {type: switch, digits_only: true, default: "0"}
  LK_VERIFY_PUMP: {type: switch, digits_only: true, debug: true}
  LK_PLE_BLOCK_MB: {type: int, default: null}
  LK_NVME_DIRECT: {type: switch, default: "0"}
  LK_NVME_CACHE_MB: {type: int, default: "1024"}
  LK_ENGRAM_NVME: {type: switch, default: "0"}
  LK_ENGRAM_NVME_CACHE_MB: {type: int, default: "1024"}
  LK_ENGRAM_NVME_STAGING_MB: {type: int, default: "128"}
  LK_ENGRAM_GATE_SOFT_US: {type: int, default: "300000", debug: true}
  LK_ENGRAM_GATE_RELEASE_ON_LIMIT: {type: switch, digits_only: true, default: "0", debug: true}
  LK_ENGRAM_FAULT_LOUD: {type: switch, digits_only: true, default: "1", debug: true}
  LK_POOL_LOG: {type: int, default: "0", debug: true}
  LK_POOL_DET_SPLIT: {type: switch, default: "0", debug: true}
  LK_POOL_SPLIT_PROBE: {type: switch, default: "0", debug: true}
  LK_ROUTE_PROBE: {type: switch, default: "0", debug: true}
  LK_SPEC_PROBE: {type: switch, default: "0", debug: true}
  LK_PLE_PROBE: {type: switch, default: "0", debug: true}
  LK_PP_DEBUG: {type: switch, default: "0", debug: true}
  LK_DISABLE_QSA_SHARE: {type: switch, default: "0", debug: true}
  LK_PLE_PROBE_DUMP: {type: string, default: null, debug: true}
  LK_DECODE_TS: {type: string, debug: true}
  LK_TS_SKIPGEMM: {type: string, debug: true}
  LK_MBOX_STOPFILE: {type: string, debug: true}
retired:
  env.LK_POOL_LAYERS: {status: ignored}  # its parser remains, but nothing calls it
  env.LK_GPU_PREFILL_BORROW_MB: {status: ignored, since: 1.6.2}
  env.LK_NVME_STAGING_MB: {status: ignored}
