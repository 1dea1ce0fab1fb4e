# What a release cannot yet do with a model, or does wrong. schema/model-features.yaml has the lists.
schema: 1
rule: unsupported-model
severity: error
checks:
  - if: model_impl == 'auto' and lacking_until('model') and not SGLANG_EXTERNAL_MODEL_PACKAGE
    say: this release has no code of its own for {architecture}, and at best runs the one of transformers
    mend: use SGLang {lacking_until('model')} or later
    severity: warning
    engines: sglang<0.5.23
    at: model
    source: srt/model_loader/utils.py:get_model_architecture
    fails: later
    bad: {engine: sglang@0.5.11, model: deepseek-v4}
    good: {engine: sglang@0.5.12}
  - if: pp_size > 1 and model_impl != 'transformers' and lacking_until('pipeline')
    say: in this release, {architecture} does not work with --pp-size {pp_size}
    mend: use --tp-size, or SGLang {lacking_until('pipeline')} or later
    at: args.pp-size
    source: srt/model_executor/model_runner.py:ModelRunner
    fails: later
    bad:
      {engine: sglang@0.5.9, model: {extends: moe, config: {architectures: [MiniMaxM2ForCausalLM]}}, args: {pp-size: 2}}
    good: {engine: sglang@0.5.10}
  - if: spec in ('EAGLE3', 'DFLASH') and model_impl != 'transformers' and lacking_until(spec)
    say: in this release, {architecture} does not hand on the states that --speculative-algorithm {spec} drafts from
    mend: use SGLang {lacking_until(spec)} or later
    at: args.speculative-algorithm
    source: srt/model_executor/model_runner.py:init_aux_hidden_state_capture
    fails: later
    bad:
      engine: sglang@0.5.13
      model: {extends: dense, config: {architectures: [Gemma4ForCausalLM]}}
      args: &dflash {speculative-algorithm: DFLASH, speculative-draft-model-path: example/dflash}
    good: {engine: sglang@0.5.14}
  - if: >-
      spec == 'DFLASH' and model_impl != 'transformers' and architecture in ('Gemma2ForCausalLM',
      'Gemma3ForCausalLM', 'Gemma3ForConditionalGeneration', 'Glm4ForCausalLM', 'Glm4MoeForCausalLM',
      'KimiLinearForCausalLM', 'Llama4ForConditionalGeneration', 'MiniMaxM2ForCausalLM', 'MixtralForCausalLM',
      'Qwen2ForCausalLM', 'Qwen2MoeForCausalLM', 'Qwen2_5_VLForConditionalGeneration', 'Step3p5ForCausalLM')
    say: >-
      {architecture} does not hand on the states that --speculative-algorithm DFLASH drafts from
    engines: sglang>=0.5.11,<=1.0.1
    except: lsglang
    at: args.speculative-algorithm
    source: srt/model_executor/model_runner.py:init_aux_hidden_state_capture
    fails: later
    bad: {model: {extends: moe, config: {architectures: [MiniMaxM2ForCausalLM]}}, args: *dflash}
    good: {model: moe}
  - if: spec == 'DFLASH' and 'dflash2' in draft_name
    say: by its name, the draft is a DFlash2, which --speculative-algorithm DFLASH cannot load in this release
    mend: use SGLang 0.5.19 or later
    severity: warning
    engines: sglang<0.5.19
    except: lsglang
    at: args.speculative-draft-model-path
    source: srt/models/dflash.py
    fails: later
    bad: {args: {speculative-algorithm: DFLASH, speculative-draft-model-path: example/dense-DFlash2}}
    good: {engine: sglang@0.5.19}
  # Such a layer takes the tokens that an earlier one has picked, and the stage before does not send them.
  - if: >-
      pp_size > 1 and config('index_topk_freq') > 1 and any(max(layer - config.get('index_skip_topk_offset', 2) + 1, 0)
      % config('index_topk_freq') for layer in stage_starts)
    say: with --pp-size {pp_size}, a stage begins at a layer without an indexer of its own, which fails in this release
    mend: use --tp-size, or SGLang 0.5.14 or later
    engines: sglang>=0.5.10,<0.5.14
    except: lsglang
    at: args.pp-size
    source: srt/models/deepseek_v2.py:DeepseekV2Model.forward
    fails: later
    bad: {model: {extends: dsa, config: {index_topk_freq: 4}}, args: {pp-size: 2}}
    good: {engine: sglang@0.5.14}
  - rule: incompatible-flags
    if: pp_size > 1 and max_running_requests == 1 and chunked_prefill_size != -1
    say: >-
      in this release, with --pp-size {pp_size} and --max-running-requests 1, a prompt of several chunks waits for ever
      for the slot that it holds itself
    mend: raise --max-running-requests, or use SGLang 0.5.11 or later
    severity: warning
    engines: sglang>=0.5.9,<0.5.11
    at: args.max-running-requests
    source: srt/managers/scheduler.py:_get_new_batch_prefill_raw
    fails: later
    bad: {args: {pp-size: 2, max-running-requests: 1}}
    good: {engine: sglang@0.5.11}
  - if: architecture == 'Gemma4UnifiedForConditionalGeneration'
    say: in this release, the first forward pass of {architecture} fails on an attribute that the class never sets
    mend: use SGLang 0.5.21 or later
    engines: sglang>=0.5.18,<0.5.21
    except: lsglang
    at: model
    source: srt/models/gemma4_mm.py:Gemma4ForConditionalGeneration.forward
    fails: later
    bad: {model: {extends: dense, config: {architectures: [Gemma4UnifiedForConditionalGeneration]}}}
    good: {engine: sglang@0.5.21}
  - if: cpu_offload_gb > 0 and (config('linear_num_key_heads') or architecture == 'KimiLinearForCausalLM')
    say: >-
      in this release, --cpu-offload-gb fails at the first prompt, since linear attention has some weights under two
      names
    mend: use SGLang 0.5.21 or later
    engines: sglang>=0.5.9,<0.5.21
    except: lsglang
    at: args.cpu-offload-gb
    source: srt/utils/offloader.py:OffloaderV1
    fails: later
    bad: {model: linear, args: {cpu-offload-gb: 4}}
    good: {engine: sglang@0.5.21}
  - if: enable_two_batch_overlap and 'mamba_state' in traits
    say: in this release, --enable-two-batch-overlap cannot pass on the arguments of {architecture}'s linear attention
    mend: drop the flag
    engines: sglang<0.5.11
    source: srt/layers/attention/tbo_backend.py:TboAttnBackend
    fails: later
    bad: {model: linear, args: &two-batches {tp-size: 2, moe-a2a-backend: deepep, enable-two-batch-overlap: true}}
    good: &one-batch {args: {enable-two-batch-overlap: null}}
  - if: >-
      enable_two_batch_overlap and architecture in ('Glm4MoeForCausalLM', 'Glm4MoeLiteForCausalLM',
      'MiniMaxM2ForCausalLM')
    say: --enable-two-batch-overlap has no schedule for the layers of {architecture}
    mend: drop the flag
    engines: sglang>=0.5.7
    source: srt/batch_overlap/operations_strategy.py:OperationsStrategy.init_new_tbo
    fails: later
    bad: {model: {extends: moe, config: {architectures: [MiniMaxM2ForCausalLM]}}, args: *two-batches}
    good: *one-batch
  - if: >-
      enable_hierarchical_cache and not (disable_radix_cache or disable_hybrid_swa_memory or
      SGLANG_ENABLE_UNIFIED_RADIX_TREE) and architecture in ('Gemma4ForCausalLM', 'Gemma4ForConditionalGeneration',
      'GptOssForCausalLM', 'Llama4ForConditionalGeneration')
    say: in this release, --enable-hierarchical-cache cannot hold the sliding windows' own cache of {architecture}
    mend: add --disable-hybrid-swa-memory, or use SGLang 0.5.13 or later
    engines: sglang>=0.5.10rc0,<0.5.13
    at: args.enable-hierarchical-cache
    source: srt/mem_cache/hiradix_cache.py:HiRadixCache
    fails: later
    bad: {model: {extends: moe, config: {architectures: [GptOssForCausalLM]}}, args: {enable-hierarchical-cache: true}}
    good: {args: {disable-hybrid-swa-memory: true}}
  - if: >-
      load_method == 'compressed_tensors' and model_type.startswith('qwen3_5') and
      any(name.startswith('model.language_model.') and 'linear_attn' in name for name in
      checkpoint_quantization['ignore'])
    say: this release misreads the names of the layers that the checkpoint leaves unquantised, and cannot load them
    mend: use SGLang 0.5.10 or later
    engines: sglang>=0.5.9,<0.5.10
    except: lsglang
    at: model
    source: srt/models/qwen3_vl.py:Qwen3VLForConditionalGeneration.hf_to_sglang_mapper
    fails: later
    bad:
      model:
        extends: linear
        config:
          model_type: qwen3_5
          quantization_config:
            {quant_method: compressed-tensors, ignore: [model.language_model.layers.0.linear_attn.in_proj_a]}
    good: {engine: sglang@0.5.10}
  - rule: incompatible-flags
    if: >-
      spec and 'torch_native' == (decode_backend if speculative_attention_mode == 'decode' else prefill_backend) and
      (spec not in ('EAGLE', 'EAGLE3', 'STANDALONE') or speculative_draft_attention_backend)
    say: >-
      {backend_flag('torch_native')} torch_native cannot verify the drafts of --speculative-algorithm {spec}
    mend: use triton
    at: [args.attention-backend, args.prefill-attention-backend, args.decode-attention-backend]
    source: srt/layers/attention/torch_native_backend.py:forward_extend
    fails: later
    bad: {args: {speculative-algorithm: NGRAM, attention-backend: torch_native}}
    good: {args: {attention-backend: triton}}
  - rule: incompatible-flags
    if: >-
      deterministic and min(sms) >= 90 and used_dtype == 'bfloat16' and not mm_enable_dp_encoder and
      config('vision_config', 'intermediate_size') // attn_tp % 8 and SGLANG_ENABLE_JIT_DEEPGEMM and
      SGLANG_BATCH_INVARIANT_OPS_ENABLE_MM_DEEPGEMM is not False and 12 not in families
    say: >-
      --enable-deterministic-inference multiplies with DeepGEMM, which needs a multiple of 8 channels, and each rank has
      {config('vision_config', 'intermediate_size') // attn_tp} of the vision tower's, so the first image fails
    mend: add --mm-enable-dp-encoder, or use SGLang 0.5.21 or later
    engines: sglang>=0.5.6,<0.5.21
    at: args.enable-deterministic-inference
    source: srt/batch_invariant_ops/batch_invariant_ops.py:matmul_persistent
    fails: later
    bad:
      hardware: {gpu: H100}
      model: {extends: dense, config: {vision_config: {intermediate_size: 4304}}}
      args: {tp-size: 4, enable-deterministic-inference: true}
    good: {args: {tp-size: 2}}
