# What the HTTP server, the scheduler and its caches refuse, which start only after the weights have loaded.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: tokenizer_worker_num > 1 and api_key
    say: the workers of --tokenizer-worker-num {tokenizer_worker_num} have no authentication, and each refuses --api-key
    mend: use one worker, or SGLang 1.0.1
    engines: sglang>=0.5.2,<1
    source: srt/entrypoints/http_server.py:init_multi_tokenizer
    fails: later
    bad: {args: {tokenizer-worker-num: 2, api-key: example}}
    good: {engine: sglang@1.0.1}
  - if: tokenizer_worker_num > 1 and 'admin_api_key' in given and not api_key
    say: >-
      the workers of --tokenizer-worker-num {tokenizer_worker_num} have no authentication, so --admin-api-key protects
      nothing
    mend: use one worker, or SGLang 1.0.1
    severity: warning
    engines: sglang<1
    at: args.admin-api-key
    source: srt/entrypoints/http_server.py:_setup_and_run_http_server
    bad: {args: {tokenizer-worker-num: 2, admin-api-key: example}}
    good: {args: {tokenizer-worker-num: null}}
  - if: enable_strict_thinking and grammar_backend == 'none'
    say: --enable-strict-thinking filters tokens with a grammar, which --grammar-backend none turns off
    mend: drop --grammar-backend
    engines: sglang>=0.5.12
    source: srt/constrained/base_grammar_backend.py:create_grammar_backend
    fails: later
    bad: {args: {enable-strict-thinking: true, grammar-backend: none, reasoning-parser: qwen3}}
    good: {args: {grammar-backend: null}}
  - if: offload_group_size > 0 and not cpu_offload_gb and offload_mode in ('sharded_gpu', 'shm_cpu') and tp_size > 1
    say: --offload-mode {offload_mode} does not work with --tp-size {tp_size}
    mend: use cpu
    engines: sglang>=0.5.3.post2,<1
    at: args.offload-mode
    source: srt/utils/offloader.py:OffloaderV2
    fails: later
    bad: {args: {offload-group-size: 4, offload-mode: shm_cpu, tp-size: 2}}
    good: {args: {offload-mode: cpu}}
  - rule: unsupported-model
    if: >-
      enable_hierarchical_cache and not disable_radix_cache and architecture in ('Qwen3NextForCausalLM',
      'Qwen3_5ForConditionalGeneration', 'Qwen3_5MoeForConditionalGeneration')
    say: in this release, --enable-hierarchical-cache cannot hold the recurrent state of {architecture}
    mend: drop the flag, or use SGLang 0.5.10 or later
    engines: sglang>=0.5.7,<0.5.10rc0
    source: srt/mem_cache/hiradix_cache.py:HiRadixCache
    fails: later
    bad: {model: linear, args: {enable-hierarchical-cache: true}}
    good: {args: {enable-hierarchical-cache: null}}
  - rule: unsupported-model
    if: enable_hierarchical_cache and hicache_size > 0 and architecture == 'DeepseekV4ForCausalLM'
    say: the hierarchical cache of DeepSeek-V4 cannot be sized by --hicache-size
    mend: use --hicache-ratio
    engines: sglang>=0.5.12
    except: lsglang
    at: args.hicache-size
    source: srt/mem_cache/hybrid_cache/hybrid_pool_assembler.py:_deepseek_v4_num_host_pages
    fails: later
    bad: {model: deepseek-v4, args: {enable-hierarchical-cache: true, hicache-size: 100}}
    good: {args: {hicache-size: null}}
  - rule: unsupported-model
    if: enable_hierarchical_cache and pp_size > 1 and 'minimax_m3' in traits
    say: the hierarchical cache of {architecture} does not work with --pp-size {pp_size}
    engines: sglang>=0.5.15
    source: srt/mem_cache/hybrid_cache/hybrid_pool_assembler.py:build_minimax_sparse_hicache_stack
    fails: later
    bad:
      {model: {extends: moe, config: {architectures: [MiniMaxM3SparseForCausalLM]}},
       args: {enable-hierarchical-cache: true, pp-size: 2}}
    good: {args: {pp-size: null}}
  - rule: unsupported-model
    if: disaggregation_decode_enable_radix_cache and disaggregation_mode == 'decode' and 'mamba_state' in traits
    say: &no-decode-radix-cache >-
      in this release, --disaggregation-decode-enable-radix-cache does not work with the cache of {architecture}
    mend: drop the flag
    engines: sglang>=0.5.11,<0.5.21
    source: srt/mem_cache/kv_cache_builder.py:build_kv_cache
    fails: later
    bad:
      {model: linear, args: &decode-radix {disaggregation-mode: decode, disaggregation-decode-enable-radix-cache: true}}
    good: &no-decode-radix {args: {disaggregation-decode-enable-radix-cache: null}}
  - rule: unsupported-model
    if: >-
      disaggregation_decode_enable_radix_cache and disaggregation_mode == 'decode' and architecture ==
      'DeepseekV4ForCausalLM' and SGLANG_HACK_FLASHMLA_BACKEND != 'unified_kv_triton'
    say: *no-decode-radix-cache
    mend: drop the flag
    engines: sglang>=0.5.12,<1
    at: args.disaggregation-decode-enable-radix-cache
    source: srt/mem_cache/kv_cache_builder.py:validate_decode_radix_cache
    fails: later
    bad: {model: deepseek-v4, args: *decode-radix}
    good: *no-decode-radix
  - rule: unsupported-model
    if: >-
      disaggregation_decode_enable_radix_cache and disaggregation_mode == 'decode' and not disable_hybrid_swa_memory and
      not enable_hierarchical_cache and traits & {'gemma4', 'mimo'}
    say: *no-decode-radix-cache
    mend: drop the flag
    engines: sglang>=0.5.11,<1
    source: srt/mem_cache/kv_cache_builder.py:validate_decode_radix_cache
    fails: later
    bad: {model: {extends: dense, config: {architectures: [Gemma4ForCausalLM]}}, args: *decode-radix}
    good: *no-decode-radix
  - rule: unsupported-model
    if: disaggregation_decode_retraction_backup == 'host_pool' and 'mamba_state' in traits
    say: --disaggregation-decode-retraction-backup host_pool cannot hold the recurrent state of {architecture}
    mend: drop the flag
    engines: sglang>=0.5.18
    source: srt/mem_cache/registry.py:create_unified_radix_cache
    fails: later
    bad: {model: linear, args: {disaggregation-mode: decode, disaggregation-decode-retraction-backup: host_pool}}
    good: {args: {disaggregation-decode-retraction-backup: null}}
  - if: mamba_radix_cache_strategy == 'extra_buffer_lazy' and disable_overlap_schedule and used_mamba_strategy
    say: --mamba-radix-cache-strategy extra_buffer_lazy needs the scheduling that --disable-overlap-schedule turns off
    mend: use extra_buffer
    engines: sglang>=0.5.14
    source: srt/mem_cache/kv_cache_configurator.py:_calculate_mamba_ratio
    fails: later
    bad: {model: linear, args: {mamba-radix-cache-strategy: extra_buffer_lazy, disable-overlap-schedule: true}}
    good: {args: {mamba-radix-cache-strategy: extra_buffer}}
  - if: enable_linear_replayssm_spec and spec in ('DSPARK', 'DFLASH') and config('linear_num_key_heads')
    say: with --speculative-algorithm {spec}, --enable-linear-replayssm-spec is only for Kimi's linear attention
    mend: drop --enable-linear-replayssm-spec
    engines: sglang>=0.5.17,<1
    source: srt/mem_cache/kv_cache_configurator.py:_build_hybrid_req_pool
    fails: later
    bad:
      {model: linear, args: {enable-linear-replayssm-spec: true, speculative-algorithm: DFLASH,
       speculative-draft-model-path: example/dflash}}
    good: {args: {enable-linear-replayssm-spec: null}}
  - if: dcp_size > 1 and spec and decode_backend == 'trtllm_mla'
    say: with --dcp-size {dcp_size}, {decode_backend_flag} trtllm_mla cannot verify drafts
    mend: use cutedsl_mla
    engines: sglang>=0.5.17,<1
    source: srt/layers/attention/attention_registry.py:create_trtllm_mla_backend
    fails: later
    bad: {model: mla, args: {tp-size: 2, dcp-size: 2, attention-backend: trtllm_mla, speculative-algorithm: EAGLE}}
    good: {args: {dcp-size: null}}
  - if: dsa_prefill_backend == 'flashmla_sparse_q8' and enable_mixed_chunk and not spec and sparse_attention
    say: --dsa-prefill-backend flashmla_sparse_q8 cannot run the batches of --enable-mixed-chunk
    engines: sglang>=0.5.22,<1
    source: srt/layers/attention/dsa_backend.py:_validate_flashmla_sparse_q8_backend
    fails: later
    bad: {model: dsa, args: {dsa-prefill-backend: flashmla_sparse_q8, enable-mixed-chunk: true}}
    good: {args: {enable-mixed-chunk: null}}
