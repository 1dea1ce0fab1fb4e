# Attention backends, deterministic inference, and the page size that a backend forces.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: >-
      used_page_size != page_size and disaggregation_mode != 'decode' and used_chunk_size > 0 and used_chunk_size %
      used_page_size
    say: >-
      the engine sets --page-size {used_page_size} for this model or attention backend, which does not divide
      {used_chunk_size}, each attention group's --chunked-prefill-size
    mend: use --chunked-prefill-size {(used_chunk_size // used_page_size + 1) * used_page_size * attn_dp}
    rule: sizes-do-not-divide
    engines: sglang>=0.5.20
    source: srt/arg_groups/validation_hook.py:check_server_args
    fails: at start
    bad: {hardware: {gpu: H100}, args: {attention-backend: trtllm_mha, chunked-prefill-size: 4000}}
    good: {args: {chunked-prefill-size: 4096}}
  - if: >-
      chunked_prefill_size is None and used_page_size == page_size and disaggregation_mode != 'decode' and
      used_chunk_size > 0 and used_chunk_size % used_page_size
    say: >-
      --page-size {page_size} does not divide {used_chunk_size}, the --chunked-prefill-size that each attention group
      gets by default on the {gpu}
    rule: sizes-do-not-divide
    engines: sglang>=0.5.20
    source: srt/arg_groups/validation_hook.py:check_server_args
    fails: at start
    bad: {hardware: {gpu: H100}, args: {page-size: 48}}
    good: {args: {page-size: 64}}
  - if: >-
      'trtllm_mla' in (attention_backend, decode_attention_backend) and kv_cache_dtype in ('bfloat16', 'nvfp4',
      'fp4_mx_block16') and used_decode_backend == 'trtllm_mla'
    say: --attention-backend trtllm_mla does not take --kv-cache-dtype {kv_cache_dtype}
    mend: write bf16 or fp8_e4m3
    engines: sglang>=0.5.21
    source: srt/arg_groups/overrides.py:_mla_kv_cache_dtype_checks
    fails: at start
    bad: {model: mla, hardware: {gpu: B200}, args: {attention-backend: trtllm_mla, kv-cache-dtype: bfloat16}}
    good: {args: {kv-cache-dtype: bf16}}
  - if: not backends and kv_cache_dtype not in ('auto', 'bf16', 'fp8_e4m3') and used_decode_backend == 'trtllm_mla'
    say: >-
      on the {gpu}, {architecture} uses the attention backend trtllm_mla, which does not take --kv-cache-dtype
      {kv_cache_dtype}
    mend: write bf16 or fp8_e4m3
    engines: sglang>=0.5.21
    source: srt/arg_groups/overrides.py:_mla_kv_cache_dtype_checks
    fails: at start
    bad: {model: mla, hardware: {gpu: B200}, args: {kv-cache-dtype: fp8_e5m2}}
    good: {args: {kv-cache-dtype: fp8_e4m3}}
  - if: kv_cache_dtype in ('nvfp4', 'fp4_mx_block16') and used_decode_backend == 'cutedsl_mla'
    say: --attention-backend cutedsl_mla does not take --kv-cache-dtype {kv_cache_dtype}
    mend: use fp8_e4m3
    engines: sglang>=0.5.20
    source: srt/arg_groups/overrides.py:_cutedsl_prefill_backend_fill
    fails: at start
    bad: {model: mla, hardware: {gpu: B200}, args: {attention-backend: cutedsl_mla, kv-cache-dtype: fp4_mx_block16}}
    good: {args: {kv-cache-dtype: fp8_e4m3}}
  - if: >-
      attention_backend == 'trtllm_mla' and decode_backend != 'trtllm_mla' and used_backend == 'trtllm_mla' and
      min(families) < 10
    say: --attention-backend trtllm_mla needs Blackwell, not the {gpu}, whichever backend decodes
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.20
    source: srt/arg_groups/overrides.py:_mla_kv_cache_dtype_checks
    fails: at start
    bad:
      model: mla
      hardware: {gpu: H100}
      args: {attention-backend: trtllm_mla, decode-attention-backend: flashinfer}
    good: {args: {attention-backend: fa3}}
  - if: >-
      'tokenspeed_mla' in (attention_backend, decode_attention_backend) and used_decode_backend == 'cutedsl_mla' and
      families != {10}
    say: --attention-backend tokenspeed_mla needs data-centre Blackwell, not the {gpu}
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.23
    source: srt/arg_groups/overrides.py:_cutedsl_prefill_backend_fill
    fails: at start
    bad: {model: mla, hardware: {gpu: H100}, args: {attention-backend: tokenspeed_mla}}
    good: {args: {attention-backend: fa3}}
  - if: prefill_backend == 'trtllm_mha' and 12 in families and SGLANG_SKIP_SOFTMAX_PREFILL_THRESHOLD_SCALE_FACTOR > 0
    say: on the {gpu}, prefill with trtllm_mha does not work with SGLANG_SKIP_SOFTMAX_PREFILL_THRESHOLD_SCALE_FACTOR
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.19
    source: srt/arg_groups/attention_hook.py:handle_attention_backend_compatibility
    fails: at start
    bad:
      hardware: {gpu: RTX 5090}
      args: {attention-backend: trtllm_mha}
      env: {SGLANG_SKIP_SOFTMAX_PREFILL_THRESHOLD_SCALE_FACTOR: 1}
    good: {env: {SGLANG_SKIP_SOFTMAX_PREFILL_THRESHOLD_SCALE_FACTOR: null}}
  - if: attn_cp_size > 1 and prefill_backend == 'trtllm_mha' and 10 not in families
    say: prefill with trtllm_mha and --attn-cp-size {attn_cp_size} needs data-centre Blackwell, not the {gpu}
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.20
    source: srt/arg_groups/attention_hook.py:handle_attention_backend_compatibility
    fails: at start
    bad: {hardware: {gpu: H100}, args: {tp-size: 2, attn-cp-size: 2, attention-backend: trtllm_mha}}
    good: {args: {attention-backend: fa3}}
  - if: enable_mis and (used_prefill_backend != 'flashinfer' or used_decode_backend != 'flashinfer')
    say: --enable-mis needs --attention-backend flashinfer, for both prefill and decode
    engines: sglang>=0.5.20
    source: srt/arg_groups/attention_hook.py:handle_multi_item_scoring
    fails: at start
    bad: {hardware: {gpu: H100}, args: {enable-mis: true}}
    good: {args: {attention-backend: flashinfer}}
  - if: >-
      deterministic and (not enable_deterministic_inference or attention_backend not in ('torch_native',
      'flex_attention', 'flashmla', 'trtllm_mha', 'trtllm_mla', 'cutedsl_mla', 'wave')) and (model_backend or
      attention_backend or 'fa3') not in ('ascend', 'fa3', 'fa4', 'flashinfer', 'intel_xpu', 'triton')
    say: >-
      deterministic inference (--enable-deterministic-inference or --rl-on-policy-target) does not work with the
      attention backend {model_backend or attention_backend}
    mend: set --attention-backend to fa3, flashinfer or triton
    at: [args.enable-deterministic-inference, args.rl-on-policy-target]
    engines: sglang>=0.5.20
    source: srt/arg_groups/overrides.py:_deterministic_attention_backend
    fails: at start
    bad: {model: mla, hardware: {gpu: B200}, args: {enable-deterministic-inference: true}}
    good: {args: {attention-backend: triton}}
  - if: deterministic and attention_backend == 'flashinfer' and 'absorbed_mla' in traits
    say: >-
      deterministic inference (--enable-deterministic-inference or --rl-on-policy-target) does not run {architecture}
      with --attention-backend flashinfer
    mend: use fa3 or triton
    at: [args.enable-deterministic-inference, args.rl-on-policy-target]
    engines: sglang>=0.5.20
    source: srt/arg_groups/attention_hook.py:handle_deterministic_inference
    fails: at start
    bad:
      model: mla
      hardware: {gpu: H100}
      args: {enable-deterministic-inference: true, attention-backend: flashinfer}
    good: {args: {attention-backend: fa3}}
  - if: deterministic and attention_backend == 'fa4' and 'absorbed_mla' in traits and not families & {10, 11}
    say: >-
      deterministic inference (--enable-deterministic-inference or --rl-on-policy-target) runs {architecture} with
      --attention-backend fa4 only on data-centre Blackwell, not on the {gpu}
    rule: backend-wrong-for-gpu
    at: [args.enable-deterministic-inference, args.rl-on-policy-target]
    engines: sglang>=0.5.20
    source: srt/arg_groups/attention_hook.py:handle_deterministic_inference
    fails: at start
    bad: {model: mla, hardware: {gpu: H100}, args: {enable-deterministic-inference: true, attention-backend: fa4}}
    good: {args: {attention-backend: fa3}}
  - if: deterministic and disable_custom_all_reduce and tp_size > 2 and vendor == 'amd'
    say: >-
      deterministic inference (--enable-deterministic-inference or --rl-on-policy-target) on AMD's {gpu} with --tp-size
      {tp_size} does not work with --disable-custom-all-reduce
    at: [args.enable-deterministic-inference, args.rl-on-policy-target]
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/overrides.py:_deterministic_rocm_rccl_check
    fails: at start
    bad:
      hardware: {gpu: MI300X}
      args:
        {enable-deterministic-inference: true, attention-backend: triton, tp-size: 4, disable-custom-all-reduce: true}
    good: {args: {disable-custom-all-reduce: null}}
