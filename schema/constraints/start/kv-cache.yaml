# The KV cache's data type and eviction, and servers that keep no KV cache.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: kv_cache_dtype == 'mxfp8' and (vendor == 'amd' or min(families) < 10)
    say: --kv-cache-dtype mxfp8 needs Blackwell, not the {gpu}
    mend: use fp8_e4m3
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.16,<1
    source: srt/arg_groups/kv_cache_hook.py:handle_mxfp8_kv_cache_compatibility
    fails: at start
    bad: {hardware: {gpu: H100}, args: {kv-cache-dtype: mxfp8}}
    good: {args: {kv-cache-dtype: fp8_e4m3}}
  - if: kv_cache_dtype in ('nvfp4', 'fp4_mx_block16') and vendor == 'amd'
    say: --kv-cache-dtype {kv_cache_dtype} does not run on AMD's {gpu}
    mend: use fp8_e4m3
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.8
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {hardware: {gpu: MI300X}, args: {kv-cache-dtype: fp4_mx_block16}}
    good: {args: {kv-cache-dtype: fp8_e4m3}}
  - if: kv_cache_dtype in ('nvfp4', 'fp4_mx_block16') and enable_unified_memory
    say: --kv-cache-dtype {kv_cache_dtype} does not work with --enable-unified-memory
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {hardware: {gpu: B200}, args: {kv-cache-dtype: nvfp4, enable-unified-memory: true}}
    good: {args: {enable-unified-memory: null}}
  - if: >-
      kv_cache_dtype == 'fp4_mx_block16' and used_prefill_backend == used_decode_backend and not uses_mla and
      used_decode_backend not in ('triton', 'torch_native', 'flex_attention', 'trtllm_mha')
    say: --kv-cache-dtype fp4_mx_block16 does not work with the attention backend {used_decode_backend}
    mend: set --attention-backend to triton or trtllm_mha
    at: args.kv-cache-dtype
    engines: sglang>=0.5.20,<1
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {hardware: {gpu: H100}, args: {kv-cache-dtype: fp4_mx_block16, attention-backend: fa3}}
    good: {args: {attention-backend: triton}}
  - if: >-
      kv_cache_dtype == 'fp4_mx_block16' and used_prefill_backend == used_decode_backend and uses_mla and
      used_decode_backend not in ('flashinfer', 'trtllm_mla', 'cutedsl_mla')
    say: >-
      --kv-cache-dtype fp4_mx_block16 does not work with the attention backend {used_decode_backend} for latent
      attention
    mend: set --attention-backend to flashinfer
    at: args.kv-cache-dtype
    engines: sglang>=0.5.20
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {model: mla, hardware: {gpu: H100}, args: {kv-cache-dtype: fp4_mx_block16, attention-backend: fa3}}
    good: {args: {attention-backend: flashinfer}}
  - if: >-
      kv_cache_dtype == 'fp4_mx_block16' and prefill_backend == 'fa4' and used_decode_backend != 'fa4' and
      used_decode_backend not in (('flashinfer', 'trtllm_mla') if uses_mla else ('triton', 'torch_native',
      'flex_attention'))
    say: --kv-cache-dtype fp4_mx_block16 with fa4 for prefill cannot decode with {used_decode_backend}
    mend: use --decode-attention-backend {'flashinfer' if uses_mla else 'triton'}
    at: args.kv-cache-dtype
    engines: sglang>=0.5.20
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad:
      hardware: {gpu: H100}
      args: {kv-cache-dtype: fp4_mx_block16, prefill-attention-backend: fa4, decode-attention-backend: flashinfer}
    good: {args: {decode-attention-backend: triton}}
  - if: >-
      kv_cache_dtype == 'nvfp4' and prefill_kv_cache_dequant_dtype == 'auto' and (prefill_attention_backend or
      model_backend or attention_backend or 'flashinfer') not in ('flashinfer', 'trtllm_mha')
    say: >-
      --kv-cache-dtype nvfp4 prefills only with the attention backend flashinfer or trtllm_mha, not
      {prefill_attention_backend or model_backend or attention_backend}
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_nvfp4_prefill_kv_dequant_dtype
    fails: at start
    bad: {hardware: {gpu: B200}, args: {kv-cache-dtype: nvfp4, attention-backend: triton}}
    good: {args: {attention-backend: null}}
  - if: kv_cache_dtype == 'nvfp4' and decode_attention_backend not in (None, 'trtllm_mha')
    say: --kv-cache-dtype nvfp4 needs --decode-attention-backend trtllm_mha, not {decode_attention_backend}
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_nvfp4_prefill_kv_dequant_dtype
    fails: at start
    bad: {hardware: {gpu: B200}, args: {kv-cache-dtype: nvfp4, decode-attention-backend: triton}}
    good: {args: {decode-attention-backend: null}}
  - if: >-
      kv_cache_dtype == 'nvfp4' and (prefill_kv_cache_dequant_dtype == 'nvfp4' or prefill_kv_cache_dequant_dtype ==
      'auto' and prefill_backend == 'trtllm_mha') and families == {12}
    say: --kv-cache-dtype nvfp4 prefills natively (with trtllm_mha) only on data-centre Blackwell, not on the {gpu}
    mend: use --prefill-kv-cache-dequant-dtype fp8_e4m3, with flashinfer for prefill
    rule: backend-wrong-for-gpu
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_nvfp4_prefill_kv_dequant_dtype
    fails: at start
    bad: {hardware: {gpu: RTX 5090}, args: {kv-cache-dtype: nvfp4, prefill-kv-cache-dequant-dtype: nvfp4}}
    good: {args: {prefill-kv-cache-dequant-dtype: fp8_e4m3}}
  - if: >-
      kv_cache_dtype == 'nvfp4' and prefill_kv_cache_dequant_dtype != 'auto' and prefill_attention_backend not in (None,
      'trtllm_mha' if prefill_kv_cache_dequant_dtype == 'nvfp4' else 'flashinfer')
    say: >-
      --kv-cache-dtype nvfp4 with --prefill-kv-cache-dequant-dtype {prefill_kv_cache_dequant_dtype} cannot use
      --prefill-attention-backend {prefill_attention_backend}
    mend: drop --prefill-attention-backend
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_nvfp4_prefill_kv_dequant_dtype
    fails: at start
    bad:
      hardware: {gpu: B200}
      args: {kv-cache-dtype: nvfp4, prefill-kv-cache-dequant-dtype: nvfp4, prefill-attention-backend: flashinfer}
    good: {args: {prefill-attention-backend: null}}
  - if: kv_cache_dtype == 'nvfp4' and families == {10} and disaggregation_mode != 'null'
    say: on the {gpu}, --kv-cache-dtype nvfp4 does not work with --disaggregation-mode {disaggregation_mode}
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {hardware: {gpu: B200}, args: {kv-cache-dtype: nvfp4, disaggregation-mode: prefill}}
    good: {args: {disaggregation-mode: null}}
  - if: kv_cache_dtype == 'nvfp4' and families == {10} and enable_hierarchical_cache
    say: on the {gpu}, --kv-cache-dtype nvfp4 does not work with --enable-hierarchical-cache
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {hardware: {gpu: B200}, args: {kv-cache-dtype: nvfp4, enable-hierarchical-cache: true}}
    good: {args: {enable-hierarchical-cache: null}}
  - if: kv_cache_dtype == 'nvfp4' and families == {10} and enable_lmcache
    say: on the {gpu}, --kv-cache-dtype nvfp4 does not work with --enable-lmcache
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {hardware: {gpu: B200}, args: {kv-cache-dtype: nvfp4, enable-lmcache: true}}
    good: {args: {enable-lmcache: null}}
  - if: kv_cache_dtype == 'nvfp4' and families == {10} and spec not in ('', 'EAGLE', 'EAGLE3', 'NGRAM')
    say: on the {gpu}, --kv-cache-dtype nvfp4 does not work with --speculative-algorithm {speculative_algorithm}
    rule: speculative-parameters
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad:
      hardware: {gpu: B200}
      args:
        {kv-cache-dtype: nvfp4, speculative-algorithm: DFLASH, speculative-draft-model-path: org/draft,
         speculative-num-draft-tokens: 8}
    good: {args: {speculative-algorithm: null, speculative-draft-model-path: null, speculative-num-draft-tokens: null}}
  - if: kv_cache_dtype == 'nvfp4' and families == {10} and spec == 'NGRAM' and speculative_ngram_max_bfs_breadth != 1
    say: on the {gpu}, --kv-cache-dtype nvfp4 with NGRAM needs --speculative-ngram-max-bfs-breadth 1
    rule: speculative-parameters
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad: {hardware: {gpu: B200}, args: {kv-cache-dtype: nvfp4, speculative-algorithm: NGRAM}}
    good: {args: {speculative-ngram-max-bfs-breadth: 1}}
  - if: >-
      kv_cache_dtype == 'nvfp4' and families == {10} and spec in ('EAGLE', 'EAGLE3') and
      speculative_draft_attention_backend not in (None, 'trtllm_mha')
    say: >-
      on the {gpu}, --kv-cache-dtype nvfp4 needs --speculative-draft-attention-backend trtllm_mha, not
      {speculative_draft_attention_backend}
    rule: speculative-parameters
    at: args.kv-cache-dtype
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_kv4_compatibility
    fails: at start
    bad:
      hardware: {gpu: B200}
      args:
        {kv-cache-dtype: nvfp4, speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 1,
         speculative-num-draft-tokens: 4, speculative-draft-attention-backend: triton}
    good: {args: {speculative-draft-attention-backend: null}}
  - if: prefill_only_disable_kv_cache and not is_embedding
    say: --prefill-only-disable-kv-cache needs --is-embedding
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.13
    source: srt/arg_groups/kv_cache_hook.py:validate_prefill_only_disable_kv_cache_args
    fails: at start
    bad:
      hardware: {gpu: H100}
      args: {prefill-only-disable-kv-cache: true, chunked-prefill-size: -1, disable-radix-cache: true}
    good: {args: {is-embedding: true}}
  - if: prefill_only_disable_kv_cache and kv_cache_dtype in ('nvfp4', 'fp4_mx_block16', 'mxfp8')
    say: --prefill-only-disable-kv-cache does not take --kv-cache-dtype {kv_cache_dtype}
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.16
    source: srt/arg_groups/kv_cache_hook.py:validate_prefill_only_disable_kv_cache_args
    fails: at start
    bad:
      hardware: {gpu: B200}
      args:
        {prefill-only-disable-kv-cache: true, is-embedding: true, chunked-prefill-size: -1, disable-radix-cache: true,
         attention-backend: fa4, kv-cache-dtype: mxfp8}
    good: {args: {kv-cache-dtype: null}}
  - if: prefill_only_disable_kv_cache and chunked_prefill_size != -1
    say: --prefill-only-disable-kv-cache needs --chunked-prefill-size -1
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.13
    source: srt/arg_groups/kv_cache_hook.py:validate_prefill_only_disable_kv_cache_args
    fails: at start
    bad:
      hardware: {gpu: H100}
      args: {prefill-only-disable-kv-cache: true, is-embedding: true, disable-radix-cache: true}
    good: {args: {chunked-prefill-size: -1}}
  - if: prefill_only_disable_kv_cache and not disable_radix_cache and disaggregation_mode != 'decode'
    say: --prefill-only-disable-kv-cache needs --disable-radix-cache
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.13
    source: srt/arg_groups/kv_cache_hook.py:validate_prefill_only_disable_kv_cache_args
    fails: at start
    bad:
      hardware: {gpu: H100}
      args: {prefill-only-disable-kv-cache: true, is-embedding: true, chunked-prefill-size: -1}
    good: {args: {disable-radix-cache: true}}
  - if: prefill_only_disable_kv_cache and attn_cp_size > 1
    say: --prefill-only-disable-kv-cache does not work with --attn-cp-size {attn_cp_size}
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.13
    source: srt/arg_groups/kv_cache_hook.py:validate_prefill_only_disable_kv_cache_args
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {prefill-only-disable-kv-cache: true, is-embedding: true, chunked-prefill-size: -1, disable-radix-cache: true,
         tp-size: 2, attn-cp-size: 2}
    good: {args: {tp-size: null, attn-cp-size: null}}
  - if: prefill_only_disable_kv_cache and enable_prefill_cp
    say: --prefill-only-disable-kv-cache does not work with --enable-prefill-cp
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.16
    source: srt/arg_groups/kv_cache_hook.py:validate_prefill_only_disable_kv_cache_args
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {prefill-only-disable-kv-cache: true, is-embedding: true, chunked-prefill-size: -1, disable-radix-cache: true,
         enable-prefill-cp: true, cp-strategy: interleave}
    good: {args: {enable-prefill-cp: null, cp-strategy: null}}
  - if: prefill_only_disable_kv_cache and enable_hisparse
    say: --prefill-only-disable-kv-cache does not work with --enable-hisparse
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.13
    source: srt/arg_groups/kv_cache_hook.py:validate_prefill_only_disable_kv_cache_args
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {prefill-only-disable-kv-cache: true, is-embedding: true, chunked-prefill-size: -1, disable-radix-cache: true,
         enable-hisparse: true}
    good: {args: {enable-hisparse: null}}
  - if: prefill_only_disable_kv_cache and used_prefill_backend not in ('fa3', 'fa4')
    say: --prefill-only-disable-kv-cache prefills only with the attention backend fa3 or fa4, not {used_prefill_backend}
    at: args.prefill-only-disable-kv-cache
    engines: sglang>=0.5.20
    source: srt/arg_groups/kv_cache_hook.py:handle_prefill_only_disable_kv_cache
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {prefill-only-disable-kv-cache: true, is-embedding: true, chunked-prefill-size: -1, disable-radix-cache: true,
         attention-backend: triton}
    good: {args: {attention-backend: null}}
  - if: radix_eviction_policy == 'tlru' and not radix_eviction_policy_config
    say: --radix-eviction-policy tlru needs --radix-eviction-policy-config with a threshold
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {radix-eviction-policy: tlru}}
    good: {args: {radix-eviction-policy-config: {threshold: 4096}}}
  - if: >-
      radix_eviction_policy == 'tlru' and radix_eviction_policy_config and not
      radix_eviction_policy_config.get('threshold', 0) > radix_eviction_policy_config.get('next_prompt_estimate', 0) >=
      0
    say: >-
      for tlru, --radix-eviction-policy-config needs a threshold above next_prompt_estimate, and neither may be negative
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {radix-eviction-policy: tlru, radix-eviction-policy-config: {threshold: 0}}}
    good: {args: {radix-eviction-policy-config: {threshold: 4096}}}
  - if: kv_canary_sweep_interval > 0 and kv_canary == 'none'
    say: --kv-canary-sweep-interval needs --kv-canary log or raise
    engines: sglang>=0.5.13
    source: srt/arg_groups/validation_hook.py:check_server_args
    fails: at start
    bad: {args: {kv-canary-sweep-interval: 10}}
    good: {args: {kv-canary: log}}
  - if: ple_offload_backend == 'file' and ple_offload_embedding is False
    say: --ple-offload-backend file needs --ple-offload-embedding
    engines: sglang>=0.5.20
    source: srt/arg_groups/memory_hook.py:handle_offload_compatibility
    fails: at start
    bad: {args: {ple-offload-backend: file, no-ple-offload-embedding: true}}
    good: {args: {ple-offload-backend: null}}
