# Features that single architectures refuse.
schema: 1
rule: unsupported-model
severity: error
checks:
  - if: pp_size > 1 and architecture == 'InternS2MobiusForConditionalGeneration'
    say: "{architecture} does not work with --pp-size {pp_size}"
    engines: sglang>=0.5.19
    except: lsglang
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad: {model: {extends: moe, config: {architectures: [InternS2MobiusForConditionalGeneration]}}, args: {pp-size: 2}}
    good: {args: {pp-size: null}}
  - if: ep_size > 1 and architecture == 'InternS2MobiusForConditionalGeneration'
    say: "{architecture} does not work with --ep-size {ep_size}"
    engines: sglang>=0.5.19
    except: lsglang
    source: srt/arg_groups/model_hook.py:handle_model_specific_adjustments
    fails: at start
    bad:
      model: {extends: moe, config: {architectures: [InternS2MobiusForConditionalGeneration]}}
      args: {tp-size: 2, ep-size: 2}
    good: {args: {tp-size: null, ep-size: null}}
  - if: enable_prefill_cp and architecture == 'HYV4ForCausalLM'
    say: "{architecture} does not work with --enable-prefill-cp"
    engines: sglang>=0.5.20
    source: srt/arg_groups/model_overrides/deepseek_v2.py:_deepseek_family_overrides
    fails: at start
    bad:
      model: {extends: dsa, config: {architectures: [HYV4ForCausalLM]}}
      args: {enable-prefill-cp: true, cp-strategy: interleave}
    good: {args: {enable-prefill-cp: null, cp-strategy: null}}
  - if: dcp_size > 1 and architecture == 'HYV4ForCausalLM'
    say: "{architecture} does not work with --dcp-size {dcp_size}"
    engines: sglang>=0.5.20
    source: srt/arg_groups/model_overrides/deepseek_v2.py:_deepseek_family_overrides
    fails: at start
    bad: {model: {extends: dsa, config: {architectures: [HYV4ForCausalLM]}}, args: {tp-size: 2, dcp-size: 2}}
    good: {args: {tp-size: null, dcp-size: null}}
  - if: backends - {'fa3'} and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} runs only with --attention-backend fa3"
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {attention-backend: triton}
    good: {args: {attention-backend: null}}
  - if: attn_cp_size > 1 and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} does not work with --attn-cp-size {attn_cp_size}"
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {tp-size: 2, attn-cp-size: 2}
    good: {args: {tp-size: null, attn-cp-size: null}}
  - if: dcp_size > 1 and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} does not work with --dcp-size {dcp_size}"
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {tp-size: 2, dcp-size: 2}
    good: {args: {tp-size: null, dcp-size: null}}
  - if: enable_prefill_cp and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} does not work with --enable-prefill-cp"
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {enable-prefill-cp: true, cp-strategy: interleave}
    good: {args: {enable-prefill-cp: null, cp-strategy: null}}
  - if: pp_size > 1 and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} does not work with --pp-size {pp_size}"
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {pp-size: 2}
    good: {args: {pp-size: null}}
  - if: enable_multi_layer_eagle and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} does not work with --enable-multi-layer-eagle"
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {enable-multi-layer-eagle: true}
    good: {args: {enable-multi-layer-eagle: null}}
  - if: spec not in ('', 'EAGLE') and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} speculates only with --speculative-algorithm EAGLE, not {speculative_algorithm}"
    rule: speculative-parameters
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {speculative-algorithm: NGRAM}
    good: {args: {speculative-algorithm: null}}
  - if: spec and speculative_draft_attention_backend not in (None, 'fa3') and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} needs --speculative-draft-attention-backend fa3"
    rule: speculative-parameters
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {speculative-algorithm: EAGLE, speculative-draft-attention-backend: triton}
    good: {args: {speculative-algorithm: null, speculative-draft-attention-backend: null}}
  - if: speculative_eagle_topk > 1 and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} does not work with --speculative-eagle-topk {speculative_eagle_topk}"
    rule: speculative-parameters
    engines: sglang>=0.5.21
    source: srt/arg_groups/model_overrides/iquest_q1.py:_iquest_q1_overrides
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: EAGLE, speculative-num-steps: 3, speculative-eagle-topk: 4,
         speculative-num-draft-tokens: 8}
    good:
      args:
        {speculative-algorithm: null, speculative-num-steps: null, speculative-eagle-topk: null,
         speculative-num-draft-tokens: null}
  - if: spec == 'EAGLE' and not speculative_draft_model_path and architecture == 'IQuestQ1ForCausalLM'
    say: "{architecture} with EAGLE needs --speculative-draft-model-path"
    rule: speculative-parameters
    engines: sglang>=0.5.21
    source: srt/arg_groups/speculative_hook.py:_handle_iquest_q1_mtp_draft
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [IQuestQ1ForCausalLM]}}
      hardware: {gpu: H100}
      args: {speculative-algorithm: EAGLE}
    good: {args: {speculative-algorithm: null}}
  - if: >-
      moe_runner_backend == 'flashinfer_trtllm' and 'nemotron_h' in traits and (enable_eplb or ep_num_redundant_experts
      > 0 or init_expert_location != 'trivial')
    say: moving the experts of {architecture} does not work with --moe-runner-backend flashinfer_trtllm
    mend: use flashinfer_trtllm_routed
    engines: sglang>=0.5.23
    source: srt/arg_groups/model_overrides/nemotron_h.py:_validate_expert_remap
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [NemotronHForCausalLM], model_type: nemotron_h}}
      hardware: {gpu: B200}
      args: {tp-size: 2, ep-size: 2, enable-eplb: true, moe-runner-backend: flashinfer_trtllm}
    good: {args: {moe-runner-backend: null}}
  - if: >-
      enable_eplb and moe_runner_backend == 'flashinfer_cutedsl' and moe_a2a_backend == 'none' and 'nemotron_h' in
      traits and (enable_eplb or ep_num_redundant_experts > 0 or init_expert_location != 'trivial')
    say: moving the experts of {architecture} with --moe-runner-backend flashinfer_cutedsl needs a --moe-a2a-backend
    engines: sglang>=0.5.23
    source: srt/arg_groups/model_overrides/nemotron_h.py:_validate_expert_remap
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [NemotronHForCausalLM], model_type: nemotron_h}}
      hardware: {gpu: B200}
      args: {tp-size: 2, ep-size: 2, enable-eplb: true, moe-runner-backend: flashinfer_cutedsl}
    good: {args: {moe-runner-backend: null}}
  - if: >-
      disaggregation_mode != 'null' and disaggregation_transfer_backend == 'mori' and pp_size > 1 and architecture ==
      'Qwen4ExpForConditionalGeneration'
    say: "{architecture} with --disaggregation-transfer-backend mori needs --pp-size 1"
    engines: sglang>=0.5.20
    source: srt/arg_groups/model_overrides/qwen4_exp.py:_qwen4_exp_overrides
    fails: at start
    bad:
      model: {extends: linear, config: {architectures: [Qwen4ExpForConditionalGeneration]}}
      hardware: {gpu: H100}
      args: {disaggregation-mode: prefill, disaggregation-transfer-backend: mori, pp-size: 2}
    good: {args: {pp-size: null}}
  - if: >-
      qsa_indexer_dtype == 'fp8_e4m3' and (vendor == 'amd' or not families <= {9, 10}) and architecture ==
      'Qwen4ExpForConditionalGeneration'
    say: "{architecture} with --qsa-indexer-dtype fp8_e4m3 needs Hopper or data-centre Blackwell, not the {gpu}"
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.22,<1
    source: srt/arg_groups/model_overrides/qwen4_exp.py:_qwen4_exp_overrides
    fails: at start
    bad:
      model: {extends: linear, config: {architectures: [Qwen4ExpForConditionalGeneration]}}
      hardware: {gpu: A100}
      args: {qsa-indexer-dtype: fp8_e4m3}
    good: {args: {qsa-indexer-dtype: null}}
  - if: >-
      spec not in ('', 'DSPARK', 'DFLASH') and 'minimax_m3' in traits and not quantization and
      config('quantization_config', 'moe_quant_format') == 'nvfp4-pack-quantized'
    say: MiniMax-M3 with NVFP4 experts speculates only with DSPARK or DFLASH, not {speculative_algorithm}
    rule: speculative-parameters
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/model_overrides/minimax_m3.py:_minimax_m3_overrides
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiniMaxM3SparseForConditionalGeneration],
         quantization_config: {quant_method: mxfp8, moe_quant_algo: NVFP4, moe_quant_format: nvfp4-pack-quantized}}}
      hardware: {gpu: B200}
      args: {moe-runner-backend: flashinfer_trtllm_routed, speculative-algorithm: EAGLE}
    good: {args: {speculative-algorithm: null}}
  - if: >-
      spec in ('DSPARK', 'DFLASH') and min(families) < 10 and 'minimax_m3' in traits and not quantization and
      config('quantization_config', 'moe_quant_format') == 'nvfp4-pack-quantized'
    say: MiniMax-M3 with NVFP4 experts speculates only on Blackwell, not on the {gpu}
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.23,<1
    except: lsglang
    source: srt/arg_groups/model_overrides/minimax_m3.py:_minimax_m3_overrides
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiniMaxM3SparseForConditionalGeneration],
         quantization_config: {quant_method: mxfp8, moe_quant_algo: NVFP4, moe_quant_format: nvfp4-pack-quantized}}}
      hardware: {gpu: H100}
      args: {speculative-algorithm: DSPARK, speculative-draft-model-path: org/draft, speculative-num-draft-tokens: 8}
    good: {hardware: {gpu: B200}, args: {moe-runner-backend: flashinfer_trtllm_routed}}
  - if: >-
      spec in ('DSPARK', 'DFLASH') and (SGLANG_RAGGED_VERIFY_MODE != 'static' or pp_size > 1) and 'minimax_m3' in traits
      and not quantization and config('quantization_config', 'moe_quant_format') == 'nvfp4-pack-quantized'
    say: >-
      MiniMax-M3 with NVFP4 experts with {speculative_algorithm} needs SGLANG_RAGGED_VERIFY_MODE=static and --pp-size 1
    rule: speculative-parameters
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/model_overrides/minimax_m3.py:_minimax_m3_overrides
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiniMaxM3SparseForConditionalGeneration],
         quantization_config: {quant_method: mxfp8, moe_quant_algo: NVFP4, moe_quant_format: nvfp4-pack-quantized}}}
      hardware: {gpu: B200}
      args:
        {moe-runner-backend: flashinfer_trtllm_routed, speculative-algorithm: DSPARK,
         speculative-draft-model-path: org/draft, speculative-num-draft-tokens: 8}
      env: {SGLANG_RAGGED_VERIFY_MODE: compact}
    good:
      args: {speculative-algorithm: null, speculative-draft-model-path: null, speculative-num-draft-tokens: null}
      env: {SGLANG_RAGGED_VERIFY_MODE: null}
  - if: >-
      spec == 'DFLASH' and disaggregation_mode != 'null' and 'minimax_m3' in traits and not quantization and
      config('quantization_config', 'moe_quant_format') == 'nvfp4-pack-quantized'
    say: MiniMax-M3 with NVFP4 experts with DFLASH does not work with --disaggregation-mode
    rule: speculative-parameters
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/model_overrides/minimax_m3.py:_minimax_m3_overrides
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiniMaxM3SparseForConditionalGeneration],
         quantization_config: {quant_method: mxfp8, moe_quant_algo: NVFP4, moe_quant_format: nvfp4-pack-quantized}}}
      hardware: {gpu: B200}
      args:
        {moe-runner-backend: flashinfer_trtllm_routed, speculative-algorithm: DFLASH,
         speculative-draft-model-path: org/draft, speculative-num-draft-tokens: 8, disaggregation-mode: decode}
    good:
      args:
        {speculative-algorithm: null, speculative-draft-model-path: null, speculative-num-draft-tokens: null,
         disaggregation-mode: null}
  - if: >-
      page_size not in (None, 128) and 'minimax_m3' in traits and not quantization and config('quantization_config',
      'moe_quant_format') == 'nvfp4-pack-quantized'
    say: MiniMax-M3 with NVFP4 experts needs --page-size 128, not {page_size}
    rule: incompatible-flags
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/model_overrides/minimax_m3.py:_minimax_m3_overrides
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiniMaxM3SparseForConditionalGeneration],
         quantization_config: {quant_method: mxfp8, moe_quant_algo: NVFP4, moe_quant_format: nvfp4-pack-quantized}}}
      hardware: {gpu: B200}
      args: {moe-runner-backend: flashinfer_trtllm_routed, page-size: 64}
    good: {args: {page-size: null}}
  - if: >-
      moe_a2a_backend not in ('none', 'megamoe') and min(families) >= 10 and 'minimax_m3' in traits and not quantization
      and config('quantization_config', 'moe_quant_format') == 'nvfp4-pack-quantized'
    say: MiniMax-M3 with NVFP4 experts does not work with --moe-a2a-backend {moe_a2a_backend}
    rule: incompatible-flags
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/model_overrides/minimax_m3.py:_minimax_m3_overrides
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiniMaxM3SparseForConditionalGeneration],
         quantization_config: {quant_method: mxfp8, moe_quant_algo: NVFP4, moe_quant_format: nvfp4-pack-quantized}}}
      hardware: {gpu: B200}
      args: {moe-runner-backend: flashinfer_trtllm_routed, moe-a2a-backend: deepep}
    good: {args: {moe-a2a-backend: null}}
  - if: >-
      kv_cache_dtype not in ('auto', 'fp8_e4m3') and min(families) >= 10 and 'minimax_m3' in traits and not quantization
      and config('quantization_config', 'moe_quant_format') == 'nvfp4-pack-quantized'
    say: MiniMax-M3 with NVFP4 experts needs --kv-cache-dtype fp8_e4m3, not {kv_cache_dtype}
    rule: incompatible-flags
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/model_overrides/minimax_m3.py:_minimax_m3_overrides
    fails: at start
    bad:
      model:
        {extends: moe, config: {architectures: [MiniMaxM3SparseForConditionalGeneration],
         quantization_config: {quant_method: mxfp8, moe_quant_algo: NVFP4, moe_quant_format: nvfp4-pack-quantized}}}
      hardware: {gpu: B200}
      args: {moe-runner-backend: flashinfer_trtllm_routed, kv-cache-dtype: bfloat16}
    good: {args: {kv-cache-dtype: null}}
