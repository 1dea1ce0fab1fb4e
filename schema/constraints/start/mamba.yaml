# Models with recurrent state (Mamba and linear attention).
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: >-
      mamba_radix_cache_strategy in ('extra_buffer', 'extra_buffer_lazy') and not radix_cache_off and not traits &
      {'mamba_state', 'extra_buffer'}
    say: >-
      --mamba-radix-cache-strategy {mamba_radix_cache_strategy} is only for models with recurrent state, not
      {architecture}
    rule: unsupported-model
    at: args.mamba-radix-cache-strategy
    engines: sglang>=0.5.21,<1
    source: srt/arg_groups/model_hook.py:handle_mamba_radix_cache
    fails: at start
    bad: {hardware: {gpu: H100}, args: {mamba-radix-cache-strategy: extra_buffer}}
    good: {args: {mamba-radix-cache-strategy: null}}
  - if: >-
      mamba_radix_cache_strategy in ('extra_buffer', 'extra_buffer_lazy') and not radix_cache_off and 'mamba_state' in
      traits and 'extra_buffer' not in traits
    say: --mamba-radix-cache-strategy {mamba_radix_cache_strategy} does not work with {architecture}
    rule: unsupported-model
    at: args.mamba-radix-cache-strategy
    engines: sglang>=0.5.21,<1
    source: srt/arg_groups/mamba_hook.py:validate_mamba_extra_buffer
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [Lfm2ForCausalLM]}}
      hardware: {gpu: H100}
      args: {mamba-radix-cache-strategy: extra_buffer}
    good: {args: {mamba-radix-cache-strategy: null}}
  - if: >-
      mamba_radix_cache_strategy in ('extra_buffer', 'extra_buffer_lazy') and not radix_cache_off and
      linear_attn_backend != 'triton'
    say: >-
      --mamba-radix-cache-strategy {mamba_radix_cache_strategy} needs --linear-attn-backend triton, not
      {linear_attn_backend}
    at: args.mamba-radix-cache-strategy
    engines: sglang>=0.5.21,<1
    source: srt/arg_groups/mamba_hook.py:validate_mamba_extra_buffer
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {mamba-radix-cache-strategy: extra_buffer, linear-attn-backend: cutedsl}
    good: {args: {linear-attn-backend: null}}
  - if: >-
      mamba_radix_cache_strategy in ('extra_buffer', 'extra_buffer_lazy') and not radix_cache_off and
      mamba_radix_cache_strategy == 'extra_buffer_lazy' and disaggregation_mode != 'null'
    say: >-
      --mamba-radix-cache-strategy {mamba_radix_cache_strategy} does not work with --disaggregation-mode
      {disaggregation_mode}
    at: args.mamba-radix-cache-strategy
    engines: sglang>=0.5.20,<1
    source: srt/arg_groups/mamba_hook.py:validate_mamba_extra_buffer
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {mamba-radix-cache-strategy: extra_buffer_lazy, disaggregation-mode: prefill}
    good: {args: {mamba-radix-cache-strategy: extra_buffer}}
  - if: >-
      page_size and mamba_track_interval % page_size and 10 not in families and mamba_radix_cache_strategy == 'auto' and
      used_mamba_strategy == 'extra_buffer'
    say: >-
      {architecture} keeps its recurrent state in an extra buffer, so --mamba-track-interval {mamba_track_interval} must
      be a multiple of --page-size {page_size}
    rule: sizes-do-not-divide
    engines: sglang>=0.5.20
    source: srt/arg_groups/mamba_hook.py:validate_mamba_extra_buffer
    fails: at start
    bad: {model: linear, hardware: {gpu: H100}, args: {page-size: 512}}
    good: {args: {page-size: 64}}
  - if: >-
      mamba_track_interval < (speculative_num_draft_tokens or 0) and mamba_radix_cache_strategy == 'auto' and
      used_mamba_strategy == 'extra_buffer'
    say: >-
      {architecture} keeps its recurrent state in an extra buffer, so --mamba-track-interval {mamba_track_interval} must
      be at least --speculative-num-draft-tokens {speculative_num_draft_tokens}
    rule: speculative-parameters
    engines: sglang>=0.5.20
    source: srt/arg_groups/mamba_hook.py:validate_mamba_extra_buffer
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 1,
         speculative-num-draft-tokens: 4, mamba-track-interval: 2}
    good: {args: {mamba-track-interval: null}}
  - if: page_size > 1 and (attention_backend or 10 not in families) and used_mamba_strategy == 'no_buffer'
    say: >-
      with these settings {architecture} uses --mamba-radix-cache-strategy no_buffer, which needs --page-size 1, not
      {page_size}
    engines: sglang>=0.5.20
    source: srt/arg_groups/mamba_hook.py:validate_mamba_no_buffer
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {mamba-radix-cache-strategy: no_buffer, disable-overlap-schedule: true, page-size: 64}
    good: {args: {page-size: null}}
  - if: >-
      mamba_radix_cache_strategy == 'no_buffer' and not disable_overlap_schedule and used_mamba_strategy == 'no_buffer'
    say: >-
      with these settings {architecture} uses --mamba-radix-cache-strategy no_buffer, which needs
      --disable-overlap-schedule
    engines: sglang>=0.5.20
    source: srt/arg_groups/mamba_hook.py:validate_mamba_no_buffer
    fails: at start
    bad: {model: linear, hardware: {gpu: H100}, args: {mamba-radix-cache-strategy: no_buffer}}
    good: {args: {disable-overlap-schedule: true}}
  - if: attention_backend == 'trtllm_mha' and used_mamba_strategy == 'no_buffer'
    say: >-
      with these settings {architecture} uses --mamba-radix-cache-strategy no_buffer, which does not work with
      --attention-backend trtllm_mha
    engines: sglang>=0.5.20
    source: srt/arg_groups/mamba_hook.py:validate_mamba_no_buffer
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {mamba-radix-cache-strategy: no_buffer, disable-overlap-schedule: true, attention-backend: trtllm_mha}
    good: {args: {attention-backend: null}}
  - if: enable_mamba_cache_stochastic_rounding and vendor == 'amd'
    say: --enable-mamba-cache-stochastic-rounding does not run on AMD's {gpu}
    rule: backend-wrong-for-gpu
    at: args.enable-mamba-cache-stochastic-rounding
    engines: sglang>=0.5.16
    source: srt/arg_groups/mamba_hook.py:handle_mamba_backend
    fails: at start
    bad: {hardware: {gpu: MI300X}, args: {enable-mamba-cache-stochastic-rounding: true, mamba-ssm-dtype: float16}}
    good: {hardware: {gpu: B200}}
  - if: enable_mamba_cache_stochastic_rounding and mamba_backend == 'triton' and 10 not in families
    say: --enable-mamba-cache-stochastic-rounding with --mamba-backend triton needs data-centre Blackwell, not the {gpu}
    mend: use --mamba-backend flashinfer
    rule: backend-wrong-for-gpu
    at: args.enable-mamba-cache-stochastic-rounding
    engines: sglang>=0.5.16
    source: srt/arg_groups/mamba_hook.py:handle_mamba_backend
    fails: at start
    bad: {hardware: {gpu: H100}, args: {enable-mamba-cache-stochastic-rounding: true, mamba-ssm-dtype: float16}}
    good: {hardware: {gpu: B200}}
  - if: mamba_backend == 'flashinfer' and vendor == 'amd'
    say: --mamba-backend flashinfer does not run on AMD's {gpu}
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.19
    source: srt/arg_groups/mamba_hook.py:handle_mamba_backend
    fails: at start
    bad: {hardware: {gpu: MI300X}, args: {mamba-backend: flashinfer}}
    good: {args: {mamba-backend: triton}}
  - if: enable_int8_mamba_checkpoint and enable_hierarchical_cache
    say: --enable-int8-mamba-checkpoint does not work with --enable-hierarchical-cache
    at: args.enable-int8-mamba-checkpoint
    engines: sglang>=0.5.16
    source: srt/arg_groups/mamba_hook.py:handle_int8_mamba_checkpoint
    fails: at start
    bad: {model: linear, args: {enable-int8-mamba-checkpoint: true, enable-hierarchical-cache: true}}
    good: {args: {enable-hierarchical-cache: null}}
  - if: enable_int8_mamba_checkpoint and radix_cache_backend
    say: --enable-int8-mamba-checkpoint does not work with --radix-cache-backend {radix_cache_backend}
    at: args.enable-int8-mamba-checkpoint
    engines: sglang>=0.5.16
    source: srt/arg_groups/mamba_hook.py:handle_int8_mamba_checkpoint
    fails: at start
    bad: {model: linear, args: {enable-int8-mamba-checkpoint: true, radix-cache-backend: mine}}
    good: {args: {radix-cache-backend: null}}
  - if: >-
      linear_attn_backend == 'flashinfer' and not linear_attn_decode_backend and mamba_ssm_dtype != 'bfloat16' and
      min(families) >= 10
    say: on the {gpu}, --linear-attn-backend flashinfer needs --mamba-ssm-dtype bfloat16
    engines: sglang>=0.5.19,<1
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad: {hardware: {gpu: B200}, args: {linear-attn-backend: flashinfer}}
    good: {args: {mamba-ssm-dtype: bfloat16}}
  - if: >-
      linear_attn_verify_backend == 'flashinfer' and mamba_ssm_dtype != 'bfloat16' and min(families) >= 10 and pp_size
      == 1
    say: on the {gpu}, --linear-attn-verify-backend flashinfer needs --mamba-ssm-dtype bfloat16
    engines: sglang>=0.5.18,<1
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad: {hardware: {gpu: B200}, args: {linear-attn-verify-backend: flashinfer}}
    good: {args: {mamba-ssm-dtype: bfloat16}}
  - if: >-
      enable_linear_replayssm and (linear_attn_decode_backend or linear_attn_backend) not in ('triton', 'helion',
      'flashkda')
    say: >-
      --enable-linear-replayssm needs --linear-attn-decode-backend triton or helion, not {linear_attn_decode_backend or
      linear_attn_backend}
    at: args.enable-linear-replayssm
    engines: sglang>=0.5.18
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {enable-linear-replayssm: true, disable-radix-cache: true, linear-attn-decode-backend: flashinfer}
    good: {args: {linear-attn-decode-backend: null}}
  - if: enable_linear_replayssm and used_mamba_strategy in ('extra_buffer', 'extra_buffer_lazy')
    say: --enable-linear-replayssm needs --mamba-radix-cache-strategy no_buffer, not {used_mamba_strategy}
    at: args.enable-linear-replayssm
    engines: sglang>=0.5.20,<1
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad: {model: linear, hardware: {gpu: H100}, args: {enable-linear-replayssm: true}}
    good: {args: {mamba-radix-cache-strategy: no_buffer, disable-overlap-schedule: true}}
  - if: enable_linear_replayssm and disaggregation_mode != 'null'
    say: --enable-linear-replayssm does not work with --disaggregation-mode {disaggregation_mode}
    at: args.enable-linear-replayssm
    engines: sglang>=0.5.16
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {enable-linear-replayssm: true, disable-radix-cache: true, disaggregation-mode: prefill}
    good: {args: {disaggregation-mode: null}}
  - if: enable_linear_replayssm and enable_linear_replayssm_spec
    say: --enable-linear-replayssm does not work with --enable-linear-replayssm-spec
    at: args.enable-linear-replayssm
    engines: sglang>=0.5.18
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {enable-linear-replayssm: true, disable-radix-cache: true, enable-linear-replayssm-spec: true}
    good: {args: {enable-linear-replayssm-spec: null}}
  - if: enable_linear_replayssm and linear_replayssm_cache_len < 1
    say: --enable-linear-replayssm needs --linear-replayssm-cache-len of 1 or more
    rule: value-out-of-range
    at: args.enable-linear-replayssm
    engines: sglang>=0.5.16
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args: {enable-linear-replayssm: true, disable-radix-cache: true, linear-replayssm-cache-len: 0}
    good: {args: {linear-replayssm-cache-len: null}}
  - if: enable_linear_replayssm_spec and speculative_eagle_topk > 1
    say: --enable-linear-replayssm-spec does not work with --speculative-eagle-topk {speculative_eagle_topk}
    at: args.enable-linear-replayssm-spec
    engines: sglang>=0.5.18
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args:
        {enable-linear-replayssm-spec: true, speculative-algorithm: EAGLE, speculative-num-steps: 3,
         speculative-eagle-topk: 4, speculative-num-draft-tokens: 8}
    good: {args: {speculative-eagle-topk: 1, speculative-num-draft-tokens: 4}}
  - if: enable_linear_replayssm_spec and disaggregation_mode == 'prefill'
    say: --enable-linear-replayssm-spec does not work with --disaggregation-mode prefill
    at: args.enable-linear-replayssm-spec
    engines: sglang>=0.5.18
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args:
        {enable-linear-replayssm-spec: true, speculative-algorithm: EAGLE, speculative-num-steps: 3,
         speculative-eagle-topk: 1, speculative-num-draft-tokens: 4, disaggregation-mode: prefill}
    good: {args: {disaggregation-mode: null}}
  - if: >-
      enable_linear_replayssm_spec and (linear_attn_decode_backend or linear_attn_backend) not in ('triton',
      'flashinfer', 'flashkda')
    say: >-
      --enable-linear-replayssm-spec needs --linear-attn-decode-backend triton or flashinfer, not
      {linear_attn_decode_backend or linear_attn_backend}
    at: args.enable-linear-replayssm-spec
    engines: sglang>=0.5.18
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args:
        {enable-linear-replayssm-spec: true, speculative-algorithm: EAGLE, speculative-num-steps: 3,
         speculative-eagle-topk: 1, speculative-num-draft-tokens: 4, linear-attn-decode-backend: cutedsl}
    good: {args: {linear-attn-decode-backend: null}}
  - if: enable_linear_replayssm_spec and SGLANG_RAGGED_VERIFY_MODE != 'static' and spec not in ('DSPARK', 'DFLASH')
    say: >-
      --enable-linear-replayssm-spec with SGLANG_RAGGED_VERIFY_MODE={SGLANG_RAGGED_VERIFY_MODE} needs
      --speculative-algorithm DSPARK or DFLASH
    at: args.enable-linear-replayssm-spec
    engines: sglang>=0.5.18
    source: srt/arg_groups/attention_hook.py:handle_linear_attn_backend
    fails: at start
    bad:
      model: linear
      hardware: {gpu: H100}
      args:
        {enable-linear-replayssm-spec: true, speculative-algorithm: EAGLE, speculative-num-steps: 3,
         speculative-eagle-topk: 1, speculative-num-draft-tokens: 4}
      env: {SGLANG_RAGGED_VERIFY_MODE: compact}
    good: {env: {SGLANG_RAGGED_VERIFY_MODE: null}}
