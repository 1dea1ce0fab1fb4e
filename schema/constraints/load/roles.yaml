# What the prefill and the decode role must agree on. Each check runs on the decode role, and reads the prefill role.
schema: 1
rule: roles-disagree
severity: error
checks:
  - if: is_paired and kv_page != on_prefill('kv_page')
    say: --page-size comes to {on_prefill('kv_page')} for prefill and {kv_page} for decode, so the first request fails
    mend: set one size above `roles` that the attention backends of both take
    at: [args.page-size, roles]
    engines: sglang>=0.5.8
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad: {roles: {prefill: {args: {page-size: 32}}, decode: {args: {page-size: 64}}}}
    good: {roles: {decode: {args: {page-size: 32}}}}
  - if: >-
      is_paired and (page_size or '') != on_prefill('page_size') and not known(kv_page != on_prefill('kv_page')) and not
      (known(is_sparse) and is_sparse)
    say: >-
      --page-size is {on_prefill('page_size') or 'unset'} for prefill and {page_size or 'unset'} for decode, and
      requests fail unless both come to one size
    mend: set it once, above `roles`
    severity: warning
    at: [args.page-size, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad: {roles: {prefill: {args: {page-size: 16}}, decode: {args: {page-size: 64}}}}
    good: {roles: {decode: {args: {page-size: 16}}}}
  - if: is_paired and kv_dtype_name != on_prefill('kv_dtype_name')
    say: >-
      --kv-cache-dtype is {on_prefill('kv_dtype_name')} for prefill and {kv_dtype_name} for decode, so the first request
      fails
    mend: set it once, above `roles`
    engines: sglang>=0.5.10rc0
    at: [args.kv-cache-dtype, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad: {roles: {prefill: {args: {}}, decode: {args: {kv-cache-dtype: fp8_e4m3}}}}
    good: {roles: {decode: {args: {kv-cache-dtype: auto}}}}
  - if: >-
      is_paired and kv_cache_dtype != on_prefill('kv_cache_dtype') and not known(kv_dtype_name !=
      on_prefill('kv_dtype_name'))
    say: >-
      --kv-cache-dtype is {on_prefill('kv_cache_dtype')} for prefill and {kv_cache_dtype} for decode, and requests fail
      unless both come to one type
    mend: set it once, above `roles`
    severity: warning
    at: [args.kv-cache-dtype, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad: {model: {path: org/model}, roles: {prefill: {args: {}}, decode: {args: {kv-cache-dtype: fp8_e4m3}}}}
    good: {roles: {decode: {args: {kv-cache-dtype: auto}}}}
  - if: >-
      is_paired and disaggregation_transfer_backend != 'fake' and disaggregation_transfer_backend.removesuffix('_tcp')
      != on_prefill('disaggregation_transfer_backend').removesuffix('_tcp')
    say: >-
      --disaggregation-transfer-backend is {on_prefill('disaggregation_transfer_backend')} for prefill and
      {disaggregation_transfer_backend} for decode, which cannot talk to each other
    mend: set it once, above `roles`
    at: [args.disaggregation-transfer-backend, roles]
    source: srt/disaggregation/utils.py:get_kv_class
    fails: later
    bad: {roles: {prefill: {args: {disaggregation-transfer-backend: nixl}}, decode: {args: {}}}}
    good: {roles: {decode: {args: {disaggregation-transfer-backend: nixl}}}}
  - if: is_paired and activation_dtype != on_prefill('activation_dtype') and kv_cache_dtype == 'auto'
    say: >-
      --dtype comes to {on_prefill('activation_dtype')} for prefill and {activation_dtype} for decode, so decode
      misreads the KV cache and writes nonsense
    mend: set it once, above `roles`
    severity: warning
    at: [args.dtype, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad: {roles: {prefill: {args: {}}, decode: {args: {dtype: float16}}}}
    good: {roles: {decode: {args: {dtype: bfloat16}}}}
  - if: is_paired and pp_size > 1 and pp_size != on_prefill('pp_size')
    say: decode's --pp-size {pp_size} must be 1, or the same as prefill's, {on_prefill('pp_size')}
    engines: sglang>=0.5.8
    at: [args.pp-size, roles]
    source: srt/disaggregation/common/conn.py:_resolve_rank_mapping
    fails: later
    bad: {roles: {prefill: {args: {}}, decode: {args: {pp-size: 2}}}}
    good: {roles: {decode: {args: {pp-size: 1}}}}
  - if: is_paired and max(attn_tp, on_prefill('attn_tp')) % min(attn_tp, on_prefill('attn_tp'))
    say: >-
      by --tp-size, attention has {on_prefill('attn_tp')} ranks for prefill and {attn_tp} for decode, and one number
      must divide the other
    at: [args.tp-size, roles]
    source: srt/disaggregation/common/conn.py:_resolve_rank_mapping
    fails: later
    bad: {model: {path: org/model}, roles: {prefill: {args: {tp-size: 2}}, decode: {args: {tp-size: 3}}}}
    good: {roles: {decode: {args: {tp-size: 4}}}}
  - if: >-
      is_paired and attn_tp != on_prefill('attn_tp') and not mla and not disable_hybrid_swa_memory and model_type in
      ('gpt_oss', 'gemma4', 'gemma4_text', 'mimo_v2', 'mimo_v2_flash', 'step3p5')
    say: &cannot-split >-
      the cache of {model_type} cannot be split anew, so --tp-size must give attention as many ranks for decode, now
      {attn_tp}, as for prefill, {on_prefill('attn_tp')}
    mend: use equal sizes, or SGLang 0.5.22 or later, which splits a sliding window's cache
    engines: sglang>=0.5.11,<0.5.22
    at: [args.tp-size, roles]
    source: srt/disaggregation/mooncake/conn.py:maybe_send_extra
    fails: later
    bad:
      {model: {extends: moe, config: {model_type: gpt_oss}}, roles: {prefill: {args: {tp-size: 2}},
       decode: {args: {tp-size: 4}}}}
    good: {roles: {decode: {args: {tp-size: 2}}}}
  - if: is_paired and attn_tp != on_prefill('attn_tp') and model_type in ('minimax_m3', 'minimax_m3_vl')
    say: *cannot-split
    engines: sglang>=0.5.15,<1
    at: [args.tp-size, roles]
    source: srt/disaggregation/mooncake/conn.py:maybe_send_extra
    fails: later
    bad:
      {model: {extends: moe, config: {model_type: minimax_m3}}, roles: {prefill: {args: {tp-size: 2}},
       decode: {args: {tp-size: 4}}}}
    good: {roles: {decode: {args: {tp-size: 2}}}}
  - if: is_paired and kv_cache_dtype == 'mxfp8' and attn_tp != on_prefill('attn_tp') and not mla
    say: >-
      with --kv-cache-dtype mxfp8, --tp-size must give attention as many ranks for decode, now {attn_tp}, as for
      prefill, {on_prefill('attn_tp')}
    engines: sglang>=0.5.19,<1
    at: [args.tp-size, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad:
      {hardware: {gpu: B200}, args: {kv-cache-dtype: mxfp8, attention-backend: fa4},
       roles: {prefill: {args: {tp-size: 2}}, decode: {args: {tp-size: 4}}}}
    good: {roles: {decode: {args: {tp-size: 2}}}}
  - if: is_paired and dcp_size > 1 and (not mla or on_prefill('attn_cp_size') > 1)
    say: --dcp-size on the decode role needs a model with latent attention, and no --attn-cp-size on the prefill role
    engines: sglang>=0.5.17,<1
    at: [args.dcp-size, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad: {roles: {prefill: {args: {tp-size: 2}}, decode: {args: {tp-size: 2, dcp-size: 2}}}}
    good: {roles: {decode: {args: {dcp-size: null}}}}
  - if: is_paired and model_type == 'deepseek_v41' and (spec == 'DSPARK') != (on_prefill('spec') == 'DSPARK')
    say: for {model_type}, --speculative-algorithm DSPARK changes the cache's layout, so both roles need it or neither
    mend: set it once, above `roles`
    engines: sglang>=0.5.21
    at: [args.speculative-algorithm, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad:
      {model: {path: org/model, config: {model_type: deepseek_v41}}, roles: {prefill: {args: {}},
       decode: {args: {speculative-algorithm: DSPARK}}}}
    good: {roles: {decode: {args: {speculative-algorithm: null}}}}
  - if: is_paired and spec in ('EAGLE', 'EAGLE3') and on_prefill('spec') not in ('', spec)
    say: >-
      --speculative-algorithm is {on_prefill('speculative_algorithm')} for prefill and {speculative_algorithm} for
      decode, so what prefill hands over does not suit decode's draft
    mend: give prefill the same algorithm, or none
    severity: warning
    at: [args.speculative-algorithm, roles]
    source: srt/disaggregation/prefill.py:PrefillBootstrapQueue
    fails: later
    bad:
      model: mla
      roles:
        prefill: {args: {speculative-algorithm: EAGLE3, speculative-draft-model-path: org/eagle3}}
        decode: {args: {speculative-algorithm: NEXTN}}
    good: {roles: {prefill: {args: {speculative-algorithm: null, speculative-draft-model-path: null}}}}
  - if: is_paired and on_prefill('spec') in ('EAGLE', 'EAGLE3') and not spec
    say: only prefill has --speculative-algorithm, so it sends a draft's cache for which decode has no room
    mend: set it on both roles, or on neither
    severity: warning
    at: [args.speculative-algorithm, roles]
    source: srt/disaggregation/prefill.py:PrefillBootstrapQueue
    fails: later
    bad: {model: mla, roles: {prefill: {args: {speculative-algorithm: NEXTN}}, decode: {args: {}}}}
    good: {roles: {decode: {args: {speculative-algorithm: NEXTN}}}}
  - if: >-
      is_paired and model_type in ('deepseek_v4', 'deepseek_v41') and (dsv4_attn_backend == 'trtllm') !=
      (on_prefill('dsv4_attn_backend') == 'trtllm') and 'auto' not in (dsv4_attn_backend,
      on_prefill('dsv4_attn_backend'))
    say: --dsv4-attn-backend trtllm lays the cache out in its own way, so both roles need it or neither
    mend: set it once, above `roles`
    engines: sglang>=0.5.23
    at: [args.dsv4-attn-backend, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad:
      {model: {path: org/model, config: {model_type: deepseek_v4}},
       roles: {prefill: {args: {dsv4-attn-backend: flashmla}}, decode: {args: {dsv4-attn-backend: trtllm}}}}
    good: {roles: {decode: {args: {dsv4-attn-backend: flashmla}}}}
  - if: is_paired and (context_length or max_context) < (on_prefill('context_length') or max_context)
    say: decode's --context-length is below prefill's, so a prompt between the two is prefilled and then refused
    mend: set it once, above `roles`
    severity: warning
    at: [args.context-length, roles]
    source: srt/managers/tokenizer_manager.py:_validate_one_request
    fails: later
    bad: {roles: {prefill: {args: {}}, decode: {args: {context-length: 8192}}}}
    good: {roles: {decode: {args: {context-length: null}}}}
  - if: is_paired and model_path != on_prefill('model_path')
    say: >-
      --model-path is {on_prefill('model_path')} for prefill and {model_path} for decode; unless these are one model,
      decode misreads the KV cache
    severity: warning
    at: [args.model-path, roles]
    source: srt/disaggregation/common/conn.py:try_ensure_parallel_info
    fails: later
    bad: {roles: {prefill: {args: {}}, decode: {args: {model-path: org/other}}}}
    good: {roles: {decode: {args: {model-path: example/dense}}}}
  - rule: incompatible-flags
    if: disaggregation_mode == 'decode' and attn_cp_size > 1
    say: a decode server takes no --attn-cp-size, which splits only prompts
    mend: move it to the prefill role
    engines: sglang>=0.5.10rc0
    at: args.attn-cp-size
    source: srt/disaggregation/common/conn.py:_resolve_rank_mapping
    fails: later
    bad: {model: mla, args: {disaggregation-mode: decode, tp-size: 2, attn-cp-size: 2}}
    good: {args: {attn-cp-size: null}}
  - rule: incompatible-flags
    if: SGLANG_DISAGG_STAGING_BUFFER and disaggregation_mode != 'null' and mla and 'linear' not in layer_attention
    say: SGLANG_DISAGG_STAGING_BUFFER is not for models with latent attention
    mend: drop it
    engines: sglang>=0.5.11
    at: env.SGLANG_DISAGG_STAGING_BUFFER
    source: srt/disaggregation/prefill.py:PrefillBootstrapQueue
    fails: later
    bad: {model: mla, args: {disaggregation-mode: prefill}, env: {SGLANG_DISAGG_STAGING_BUFFER: 1}}
    good: {env: {SGLANG_DISAGG_STAGING_BUFFER: null}}
