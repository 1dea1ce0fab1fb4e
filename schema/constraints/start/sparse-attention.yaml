# DeepSeek's sparse attention (DSA), and HiSparse.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: kv_cache_dtype not in ('auto', 'bf16', 'bfloat16', 'fp8_e4m3') and sparse_attention
    say: the sparse attention of {architecture} does not take --kv-cache-dtype {kv_cache_dtype}
    mend: use fp8_e4m3 or bfloat16
    rule: unsupported-model
    engines: sglang>=0.5.20
    source: srt/arg_groups/overrides.py:_dsa_kv_cache_dtype_default
    fails: at start
    bad: {model: dsa, hardware: {gpu: H100}, args: {kv-cache-dtype: fp8_e5m2}}
    good: {args: {kv-cache-dtype: fp8_e4m3}}
  - if: kv_cache_dtype == 'fp8_e4m3' and config('learnable_sink') and sparse_attention
    say: the sparse attention of {architecture} has learned sinks, and so needs --kv-cache-dtype bfloat16
    rule: unsupported-model
    engines: sglang>=0.5.20
    source: srt/arg_groups/overrides.py:_dsa_kv_cache_dtype_default
    fails: at start
    bad:
      model: {extends: dsa, config: {learnable_sink: true}}
      hardware: {gpu: H100}
      args: {kv-cache-dtype: fp8_e4m3}
    good: {args: {kv-cache-dtype: bfloat16}}
  - if: >-
      {dsa_prefill_backend, dsa_decode_backend} - {None, 'flashmla_sparse'} and config('learnable_sink') and
      sparse_attention
    say: >-
      the sparse attention of {architecture} has learned sinks, and so needs flashmla_sparse as --dsa-prefill-backend
      and --dsa-decode-backend
    rule: unsupported-model
    engines: sglang>=0.5.20
    source: srt/arg_groups/overrides.py:_dsa_split_backend_resolution
    fails: at start
    bad: {model: {extends: dsa, config: {learnable_sink: true}}, hardware: {gpu: H100}, args: {dsa-decode-backend: fa3}}
    good: {args: {dsa-decode-backend: null}}
  - if: >-
      'triton' in (dsa_prefill_backend, dsa_decode_backend) and vendor == 'nvidia' and 12 not in families and
      sparse_attention
    say: >-
      the sparse attention of {architecture} runs --dsa-prefill-backend or --dsa-decode-backend triton only on AMD, not
      on the {gpu}
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.20
    source: srt/arg_groups/overrides.py:_check_dsa_backend_constraints
    fails: at start
    bad: {model: dsa, hardware: {gpu: H100}, args: {dsa-decode-backend: triton}}
    good: {args: {dsa-decode-backend: null}}
  - if: enable_two_batch_overlap and config('index_topk_freq') > 1 and sparse_attention
    say: >-
      the sparse attention of {architecture} shares its index among layers, which does not work with
      --enable-two-batch-overlap
    rule: unsupported-model
    engines: sglang>=0.5.22
    source: srt/arg_groups/model_hook.py:_validate_dsa_tbo_index_sharing
    fails: at start
    bad:
      model: {extends: dsa, config: {index_topk_freq: 4}}
      hardware: {gpu: H100}
      args: {tp-size: 2, attn-dp-size: 2, enable-two-batch-overlap: true}
    good: {args: {enable-two-batch-overlap: null}}
  - if: >-
      'tilelang' in (dsa_prefill_backend, dsa_decode_backend) and sparse_attention and vendor == 'nvidia' and 12 not in
      families and (kv_cache_dtype == 'fp8_e4m3' or kv_cache_dtype == 'auto' and families == {10}) and
      dsa_prefill_backend != dsa_decode_backend
    say: the DSA backend tilelang with an FP8 KV cache must be both --dsa-prefill-backend and --dsa-decode-backend
    engines: sglang>=0.5.22
    source: srt/arg_groups/overrides.py:_check_dsa_backend_constraints
    fails: at start
    bad: {model: dsa, hardware: {gpu: H100}, args: {kv-cache-dtype: fp8_e4m3, dsa-prefill-backend: tilelang}}
    good: {args: {dsa-decode-backend: tilelang}}
  - if: >-
      'tilelang' in (dsa_prefill_backend, dsa_decode_backend) and sparse_attention and vendor == 'nvidia' and 12 not in
      families and (kv_cache_dtype == 'fp8_e4m3' or kv_cache_dtype == 'auto' and families == {10}) and dcp_size > 1
    say: the DSA backend tilelang with an FP8 KV cache does not work with --dcp-size {dcp_size}
    engines: sglang>=0.5.22
    source: srt/arg_groups/overrides.py:_check_dsa_backend_constraints
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: H100}
      args:
        {kv-cache-dtype: fp8_e4m3, dsa-prefill-backend: tilelang, dsa-decode-backend: tilelang, tp-size: 2,
         dcp-size: 2}
    good: {args: {tp-size: null, dcp-size: null}}
  - if: >-
      'tilelang' in (dsa_prefill_backend, dsa_decode_backend) and sparse_attention and vendor == 'nvidia' and 12 not in
      families and (kv_cache_dtype == 'fp8_e4m3' or kv_cache_dtype == 'auto' and families == {10}) and enable_hisparse
    say: the DSA backend tilelang with an FP8 KV cache does not work with --enable-hisparse
    engines: sglang>=0.5.22
    source: srt/arg_groups/overrides.py:_dsa_split_backend_resolution
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: H100}
      args:
        {kv-cache-dtype: fp8_e4m3, dsa-prefill-backend: tilelang, dsa-decode-backend: tilelang, enable-hisparse: true}
    good: {args: {enable-hisparse: null}}
  - if: >-
      'tilelang' in (dsa_prefill_backend, dsa_decode_backend) and sparse_attention and vendor == 'nvidia' and 12 not in
      families and (kv_cache_dtype == 'fp8_e4m3' or kv_cache_dtype == 'auto' and families == {10}) and min(sms) < 89
    say: the DSA backend tilelang with an FP8 KV cache needs compute capability 8.9, which the {gpu} lacks
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.22
    source: srt/arg_groups/overrides.py:_check_dsa_backend_constraints
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: A100}
      args: {kv-cache-dtype: fp8_e4m3, dsa-prefill-backend: tilelang, dsa-decode-backend: tilelang}
    good: {hardware: {gpu: H100}}
  - if: dcp_size > 1 and sparse_attention and enable_hierarchical_cache
    say: --dcp-size {dcp_size} for {architecture} does not work with --enable-hierarchical-cache
    at: args.dcp-size
    engines: sglang>=0.5.22,<1
    source: srt/arg_groups/model_overrides/deepseek_v2.py:_dsa_dcp_overrides
    fails: at start
    bad: {model: dsa, hardware: {gpu: B200}, args: {tp-size: 2, dcp-size: 2, enable-hierarchical-cache: true}}
    good: {args: {enable-hierarchical-cache: null}}
  - if: dcp_size > 1 and sparse_attention and enable_hisparse
    say: --dcp-size {dcp_size} for {architecture} does not work with --enable-hisparse
    at: args.dcp-size
    engines: sglang>=0.5.22,<1
    source: srt/arg_groups/model_overrides/deepseek_v2.py:_dsa_dcp_overrides
    fails: at start
    bad: {model: dsa, hardware: {gpu: B200}, args: {tp-size: 2, dcp-size: 2, enable-hisparse: true}}
    good: {args: {enable-hisparse: null}}
  - if: dcp_size > 1 and sparse_attention and disaggregation_mode != 'null'
    say: --dcp-size {dcp_size} for {architecture} does not work with --disaggregation-mode {disaggregation_mode}
    at: args.dcp-size
    engines: sglang>=0.5.22
    source: srt/arg_groups/model_overrides/deepseek_v2.py:_dsa_dcp_overrides
    fails: at start
    bad: {model: dsa, hardware: {gpu: B200}, args: {tp-size: 2, dcp-size: 2, disaggregation-mode: prefill}}
    good: {args: {disaggregation-mode: null}}
  - if: dcp_size > 1 and sparse_attention and speculative_eagle_topk > 1
    say: --dcp-size {dcp_size} for {architecture} does not work with --speculative-eagle-topk {speculative_eagle_topk}
    at: args.dcp-size
    engines: sglang>=0.5.22
    source: srt/arg_groups/model_overrides/deepseek_v2.py:_dsa_dcp_overrides
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: B200}
      args:
        {tp-size: 2, dcp-size: 2, speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 4,
         speculative-num-draft-tokens: 8}
    good:
      args:
        {speculative-algorithm: null, speculative-num-steps: null, speculative-eagle-topk: null,
         speculative-num-draft-tokens: null}
  - if: dcp_size > 1 and sparse_attention and config('index_kpool') > 1 and vendor == 'nvidia'
    say: --dcp-size {dcp_size} for {architecture} does not work with the model's index_kpool of {config('index_kpool')}
    rule: unsupported-model
    at: args.dcp-size
    engines: sglang>=0.5.22
    source: srt/arg_groups/model_overrides/deepseek_v2.py:_deepseek_family_overrides
    fails: at start
    bad: {model: {extends: dsa, config: {index_kpool: 4}}, hardware: {gpu: B200}, args: {tp-size: 2, dcp-size: 2}}
    good: {args: {dcp-size: null}}
  - if: enable_dsa_cache_layer_split and not sparse_attention
    say: --enable-dsa-cache-layer-split is only for models with DeepSeek's sparse attention, not {architecture}
    rule: unsupported-model
    engines: sglang>=0.5.19,<1
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      args:
        {tp-size: 2, disaggregation-mode: prefill, enable-prefill-cp: true, cp-strategy: interleave,
         enable-dsa-cache-layer-split: true}
    good: {args: {enable-dsa-cache-layer-split: null}}
  - if: enable_dsa_cache_layer_split and pp_size > 1
    say: --enable-dsa-cache-layer-split does not work with --pp-size {pp_size}
    at: args.enable-dsa-cache-layer-split
    engines: sglang>=0.5.20
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: dsa
      args:
        {tp-size: 2, disaggregation-mode: prefill, enable-prefill-cp: true, cp-strategy: interleave,
         enable-dsa-cache-layer-split: true, pp-size: 2}
    good: {args: {pp-size: null}}
  - if: enable_dsa_cache_layer_split and disaggregation_transfer_backend not in ('mooncake', 'mooncake_tcp')
    say: >-
      --enable-dsa-cache-layer-split needs --disaggregation-transfer-backend mooncake, not
      {disaggregation_transfer_backend}
    at: args.enable-dsa-cache-layer-split
    engines: sglang>=0.5.20,<1
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: dsa
      args:
        {tp-size: 2, disaggregation-mode: prefill, enable-prefill-cp: true, cp-strategy: interleave,
         enable-dsa-cache-layer-split: true, disaggregation-transfer-backend: nixl}
    good: {args: {disaggregation-transfer-backend: null}}
  - if: enable_hisparse and not sparse_attention and 'own_sparse_attention' not in traits
    say: --enable-hisparse is only for models with sparse attention, not {architecture}
    rule: unsupported-model
    at: args.enable-hisparse
    engines: sglang>=0.5.21,<1
    source: srt/arg_groups/hisparse_hook.py:validate_hisparse
    fails: at start
    bad: {hardware: {gpu: H100}, args: {enable-hisparse: true, disable-radix-cache: true}}
    good: {args: {enable-hisparse: null}}
  - if: enable_hisparse and not radix_cache_off
    say: --enable-hisparse needs --disable-radix-cache
    at: args.enable-hisparse
    engines: sglang>=0.5.20
    source: srt/arg_groups/hisparse_hook.py:validate_hisparse
    fails: at start
    bad: {model: dsa, hardware: {gpu: H100}, args: {enable-hisparse: true}}
    good: {args: {disable-radix-cache: true}}
  - if: enable_hisparse and enable_mixed_chunk and not spec
    say: --enable-hisparse does not work with --enable-mixed-chunk
    at: args.enable-hisparse
    engines: sglang>=0.5.22
    source: srt/arg_groups/hisparse_hook.py:validate_hisparse_feature_combos
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: H100}
      args: {enable-hisparse: true, disable-radix-cache: true, enable-mixed-chunk: true}
    good: {args: {enable-mixed-chunk: null}}
  - if: >-
      enable_hisparse and spec in ('EAGLE', 'EAGLE3') and speculative_adaptive and not dp_attention and not
      enable_two_batch_overlap and not enable_multi_layer_eagle
    say: --enable-hisparse does not work with --speculative-adaptive
    rule: speculative-parameters
    at: args.enable-hisparse
    engines: sglang>=0.5.22
    source: srt/arg_groups/hisparse_hook.py:validate_hisparse
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: H100}
      args: {enable-hisparse: true, disable-radix-cache: true, speculative-algorithm: EAGLE, speculative-adaptive: true}
    good: {args: {speculative-adaptive: null}}
  - if: enable_hisparse and spec == 'NGRAM' and speculative_ngram_max_bfs_breadth != 1
    say: --enable-hisparse with NGRAM needs --speculative-ngram-max-bfs-breadth 1
    rule: speculative-parameters
    at: args.enable-hisparse
    engines: sglang>=0.5.22,<1
    source: srt/arg_groups/hisparse_hook.py:validate_hisparse
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: H100}
      args:
        {enable-hisparse: true, disable-radix-cache: true, attention-backend: flashinfer,
         speculative-algorithm: NGRAM}
    good: {args: {speculative-ngram-max-bfs-breadth: 1}}
  - if: >-
      enable_hisparse and sparse_attention and vendor == 'nvidia' and {dsa_prefill_backend, dsa_decode_backend} - {None,
      'flashmla_sparse'} and (kv_cache_dtype in ('bf16', 'bfloat16') or kv_cache_dtype == 'auto' and max(families) < 10)
    say: --enable-hisparse with a BF16 KV cache needs flashmla_sparse as --dsa-prefill-backend and --dsa-decode-backend
    at: args.enable-hisparse
    engines: sglang>=0.5.19
    source: srt/arg_groups/hisparse_hook.py:validate_hisparse_dsa_backend
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: H100}
      args: {enable-hisparse: true, disable-radix-cache: true, dsa-decode-backend: fa3}
    good: {args: {dsa-decode-backend: null}}
  - if: >-
      enable_hisparse and sparse_attention and vendor == 'nvidia' and {dsa_prefill_backend, dsa_decode_backend} - {None,
      'flashmla_kv', 'flashinfer_sparse_mla', 'tilelang'} and (kv_cache_dtype == 'fp8_e4m3' or kv_cache_dtype == 'auto'
      and min(families) >= 10)
    say: >-
      --enable-hisparse with an FP8 KV cache needs flashmla_kv or flashinfer_sparse_mla as --dsa-prefill-backend and
      --dsa-decode-backend
    at: args.enable-hisparse
    engines: sglang>=0.5.19
    source: srt/arg_groups/hisparse_hook.py:validate_hisparse_dsa_backend
    fails: at start
    bad:
      model: dsa
      hardware: {gpu: H100}
      args: {enable-hisparse: true, disable-radix-cache: true, kv-cache-dtype: fp8_e4m3, dsa-decode-backend: fa3}
    good: {args: {dsa-decode-backend: null}}
