# The attention backends and parallel sizes that single architectures refuse.
schema: 1
rule: unsupported-model
severity: error
checks:
  - if: >-
      backends - {'triton', 'trtllm_mha', 'fa3', 'fa4', 'ascend', 'intel_amx', 'intel_xpu', 'aiter'} and architecture ==
      'GptOssForCausalLM'
    say: >-
      {architecture} does not run with the attention backend {min(backends - {'triton', 'trtllm_mha', 'fa3', 'fa4',
      'ascend', 'intel_amx', 'intel_xpu', 'aiter'})}
    mend: use triton, fa3 or trtllm_mha
    engines: sglang>=0.5.20
    except: lsglang
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: moe, config: {architectures: [GptOssForCausalLM]}}
      hardware: {gpu: H100}
      args: {attention-backend: flashinfer}
    good: {args: {attention-backend: null}}
  - if: (not prefill_backend) != (not decode_backend) and device != 'cpu' and architecture == 'GptOssForCausalLM'
    say: "{architecture} needs both --prefill-attention-backend and --decode-attention-backend, or neither"
    engines: sglang>=0.5.20
    except: lsglang
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: moe, config: {architectures: [GptOssForCausalLM]}}
      hardware: {gpu: H100}
      args: {prefill-attention-backend: fa3}
    good: {args: {decode-attention-backend: fa3}}
  - if: moe_runner_backend == 'triton_kernel' and ep_size > 1 and architecture == 'GptOssForCausalLM'
    say: "{architecture} with --moe-runner-backend triton_kernel needs --ep-size 1, not {ep_size}"
    engines: sglang>=0.5.8,<1
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: moe, config: {architectures: [GptOssForCausalLM]}}
      hardware: {gpu: H100}
      args: {moe-runner-backend: triton_kernel, tp-size: 2, ep-size: 2}
    good: {args: {ep-size: null}}
  - if: >-
      'llama4' in traits and device != 'cpu' and attention_backend not in (None, 'fa3', 'aiter', 'triton', 'ascend',
      'trtllm_mha', 'intel_xpu')
    say: "{architecture} does not run with --attention-backend {attention_backend}"
    mend: use fa3, triton or trtllm_mha
    engines: sglang>=0.5.20
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [Llama4ForCausalLM]}}
      hardware: {gpu: H100}
      args: {attention-backend: flashinfer}
    good: {args: {attention-backend: fa3}}
  - if: "'gemma4' in traits and backends - {'trtllm_mha', 'triton', 'fa4', 'ascend', 'intel_xpu', 'intel_amx', 'aiter'}"
    say: >-
      {architecture} does not run with the attention backend {min(backends - {'trtllm_mha', 'triton', 'fa4', 'ascend',
      'intel_xpu', 'intel_amx', 'aiter'})}
    mend: use triton, trtllm_mha or fa4
    engines: sglang>=0.5.22,<1
    except: lsglang
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [Gemma4ForCausalLM]}}
      hardware: {gpu: H100}
      args: {attention-backend: fa3}
    good: {args: {attention-backend: triton}}
  - if: >-
      'exaone' in traits and attention_backend not in (None, 'fa3', 'triton', 'trtllm_mha') and
      config('sliding_window_pattern')
    say: "{architecture} with sliding windows does not run with --attention-backend {attention_backend}"
    mend: use fa3, triton or trtllm_mha
    engines: sglang>=0.5.22,<1
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [Exaone4ForCausalLM], sliding_window_pattern: 4}}
      hardware: {gpu: H100}
      args: {attention-backend: flashinfer}
    good: {args: {attention-backend: fa3}}
  - if: architecture == 'Olmo2ForCausalLM' and attention_backend == 'flashinfer'
    say: "{architecture} does not run with --attention-backend flashinfer"
    mend: use fa3 or triton
    engines: sglang>=0.5.8
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [Olmo2ForCausalLM]}}
      hardware: {gpu: H100}
      args: {attention-backend: flashinfer}
    good: {args: {attention-backend: fa3}}
  - if: architecture in ('Lfm2ForCausalLM', 'Lfm2MoeForCausalLM') and attention_backend == 'triton'
    say: "{architecture} does not run with --attention-backend triton"
    mend: use flashinfer or fa3
    engines: sglang>=0.5.18
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad: {model: {extends: dense, config: {architectures: [Lfm2ForCausalLM]}}, args: {attention-backend: triton}}
    good: {args: {attention-backend: flashinfer}}
  - if: architecture == 'MossVLForConditionalGeneration' and backends and prefill_backend != 'flashinfer'
    say: "{architecture} needs --prefill-attention-backend flashinfer"
    engines: sglang>=0.5.16
    source: srt/arg_groups/model_overrides/moss_vl.py:_moss_vl_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [MossVLForConditionalGeneration]}}
      args: {attention-backend: triton}
    good: {args: {attention-backend: flashinfer}}
  - if: dp_attention and 'no_dp_attention' in traits
    say: "{architecture} does not work with DP attention ({dp_attention_flag})"
    engines: sglang>=0.5.22
    source: srt/arg_groups/model_overrides/minicpm.py:_minicpm_sala_overrides
    fails: at start
    bad: {model: {extends: dense, config: {architectures: [MiniCPMForCausalLM]}}, args: {tp-size: 2, attn-dp-size: 2}}
    good: {args: {attn-dp-size: null}}
  - if: >-
      architecture == 'MiMoV2ForCausalLM' and config('attention_projection_layout') == 'fused_qkv' and not encoder_only
      and not enable_prefill_cp and kv_heads % attn_tp
    say: >-
      {architecture} stores its attention fused for {kv_heads} ranks, which an attention TP size of {attn_tp} (--tp-size
      {tp_size}) does not divide
    mend: use DP attention
    rule: tp-does-not-divide-model
    engines: sglang>=0.5.22
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiMoV2ForCausalLM], hybrid_layer_pattern: [0, 0, 0, 0],
         attention_projection_layout: fused_qkv, num_key_value_heads: 4}}
      args: {tp-size: 8}
    good: {args: {attn-dp-size: 2}}
