# Mends for what this release refuses.
schema: 1
engine: sglang@1.0.1
legacy_prefix: {old: SGL_, new: SGLANG_, status: refused}
retired:
  args.disable-cuda-graph:
    {status: refused, replaced_by: {args.disable-decode-cuda-graph: true, args.disable-prefill-cuda-graph: true}}
  args.disable-fast-image-processor: {status: refused, replaced_by: {args.image-processor-backend: pil}}
  args.enable-dp-attention: {status: refused, moves: {args.dp-size: args.attn-dp-size}}
  args.enable-flashinfer-allreduce-fusion: {status: refused, replaced_by: {args.flashinfer-allreduce-fusion-backend: auto}}
  env.SGLANG_ENABLE_DSV41_ENGRAM_HOST_TABLE: {status: refused, replaced_by: {args.engram-config: {placement: cpu}}}
  env.SGLANG_FLASHINFER_MNNVL_CUTEDSL_AR_FUSION:
    {status: refused, replaced_by: {args.flashinfer-allreduce-fusion-backend: cutedsl}}
  env.SGLANG_PREFILL_DELAYER_MAX_DELAY_PASSES: {status: refused, renamed_to: [args.prefill-delayer-max-delay-passes]}
  env.SGLANG_PREFILL_DELAYER_TOKEN_USAGE_LOW_WATERMARK:
    {status: refused, renamed_to: [args.prefill-delayer-token-usage-low-watermark]}
  env.SGLANG_SCHEDULER_DECREASE_PREFILL_IDLE: {status: refused, replaced_by: {args.enable-prefill-delayer: true}}
