# What a model needs if its layers are split into the stages of --pp-size.
schema: 1
rule: unsupported-model
severity: error
checks:
  - if: pp_size > 1 and model_impl != 'transformers' and 'no_pipeline' in traits
    say: SGLang cannot split {architecture} into the stages of --pp-size {pp_size}
    mend: use --tp-size
    engines: sglang>=0.5.5.post1
    at: args.pp-size
    source: srt/model_executor/model_runner.py:ModelRunner
    fails: later
    bad: {model: linear, args: {pp-size: 2}}
    good: {args: {pp-size: null, tp-size: 2}}
  - if: pp_size > 1 and model_impl != 'transformers' and architecture == 'PixtralForConditionalGeneration'
    say: this release cannot split {architecture} into the stages of --pp-size {pp_size}
    mend: use --tp-size, or SGLang 1.0.1
    engines: sglang>=0.5.5.post1,<1
    at: args.pp-size
    source: srt/model_executor/model_runner.py:ModelRunner
    fails: later
    bad: {model: {extends: mla, config: {architectures: [PixtralForConditionalGeneration]}}, args: {pp-size: 2}}
    good: {args: {pp-size: null, tp-size: 2}}
  - if: pp_size > 1 and model_impl != 'transformers' and 'head_is_embedding' in traits and config['tie_word_embeddings']
    say: with --pp-size {pp_size}, SGLang gives the last stage of {architecture} no head, as its embeddings are tied
    mend: use --tp-size
    at: args.pp-size
    source: srt/models/llama.py:LlamaForCausalLM
    fails: later
    bad: {model: {extends: dense, config: {tie_word_embeddings: true}}, args: {pp-size: 2}}
    good: {args: {pp-size: null, tp-size: 2}}
  - if: pp_size > 1 and architecture == 'GptOssForCausalLM' and (checkpoint_method == 'mxfp4' or 'triton' in backends)
    say: this release cannot split gpt-oss in MXFP4, or with Triton's attention, into the stages of --pp-size {pp_size}
    mend: use --tp-size, SGLang 1.0.1 or the bundled engine
    engines: sglang<1
    except: hybrid
    at: args.pp-size
    source: srt/models/gpt_oss.py:_load_mxfp4_experts_weights
    fails: later
    bad:
      model: {extends: moe, config: {architectures: [GptOssForCausalLM], quantization_config: {quant_method: mxfp4}}}
      args: {pp-size: 2}
    good: {args: {pp-size: null, tp-size: 2}}
  - if: >-
      pp_size > 1 and 'gemma4' in traits and config['hidden_size_per_layer_input'] and not (disable_cuda_graph or
      disable_decode_cuda_graph or cuda_graph_backend_decode == 'disabled')
    say: with --pp-size {pp_size}, CUDA graphs would drop the inputs that each layer of this Gemma has for itself
    mend: use --tp-size, or turn all CUDA graphs off
    engines: sglang>=0.5.13
    at: args.pp-size
    source: srt/models/gemma4_causal.py:Gemma4TextModel
    fails: later
    bad:
      model: {extends: dense, config: {architectures: [Gemma4ForCausalLM], hidden_size_per_layer_input: 256}}
      args: {pp-size: 2}
    good: {args: {pp-size: null, tp-size: 2}}
  # The sharing layers read the keys of two earlier layers, one for each kind of attention.
  - if: pp_size > 1 and 'gemma4' in traits and 0 < config['num_kv_shared_layers'] > stage_sizes[-1] - 2
    say: >-
      the model's last {config["num_kv_shared_layers"]} layers read the KV cache of earlier layers, which a last stage
      of {stage_sizes[-1]} layers lacks
    mend: use --tp-size
    engines: sglang>=0.5.13
    at: [env.SGLANG_PP_LAYER_PARTITION, args.pp-size]
    source: srt/models/gemma4_causal.py:Gemma4Attention
    fails: later
    bad:
      model: {extends: dense, config: {architectures: [Gemma4ForCausalLM], num_kv_shared_layers: 2}}
      args: {pp-size: 2}
    good: {args: {pp-size: null, tp-size: 2}}
  - if: >-
      pp_size > 1 and (architecture == 'GptOssForCausalLM' or ('gemma4' in traits and bundled)) and
      not disable_hybrid_swa_memory and any(kinds != set(config['layer_types']) for kinds in stage_layer_types)
    say: >-
      stages of {stage_sizes} layers leave a stage without sliding or without full attention, and SGLang's KV cache
      needs both in each
    mend: set SGLANG_PP_LAYER_PARTITION so that each stage has both
    engines: sglang>=0.5.12
    at: [env.SGLANG_PP_LAYER_PARTITION, args.pp-size]
    source: srt/model_executor/pool_configurator.py:HybridSWAPoolConfigurator
    fails: later
    bad:
      model:
        extends: moe
        config:
          architectures: [GptOssForCausalLM]
          layer_types: [sliding_attention, full_attention, sliding_attention, full_attention]
      engine: hybrid
      args: {pp-size: 2}
      env: {SGLANG_PP_LAYER_PARTITION: '3,1'}
    good: {env: {SGLANG_PP_LAYER_PARTITION: '2,2'}}
  - if: >-
      pp_size > 1 and 'mamba_state' in traits and 'triton' in backends and 'full_attention' in config['layer_types'] and
      any('full_attention' not in kinds for kinds in stage_layer_types)
    say: stages of {stage_sizes} layers leave a stage without full attention, which Triton's attention needs in each
    mend: set SGLANG_PP_LAYER_PARTITION so that each stage has such a layer
    engines: sglang>=0.5.18
    at: [env.SGLANG_PP_LAYER_PARTITION, args.pp-size]
    source: srt/mem_cache/memory_pool.py:get_v_head_dim
    fails: later
    bad:
      model:
        extends: linear
        config:
          architectures: [Qwen3_5MoeForCausalLM]
          layer_types: [linear_attention, full_attention, linear_attention, full_attention]
      args: {pp-size: 2, attention-backend: triton}
      env: {SGLANG_PP_LAYER_PARTITION: '1,3'}
    good: {env: {SGLANG_PP_LAYER_PARTITION: '2,2'}}
  - if: pp_size > 1 and SGLANG_PP_LAYER_PARTITION is not None and (len(stage_sizes) != pp_size or min(stage_sizes) < 1)
    rule: value-out-of-range
    say: >-
      SGLANG_PP_LAYER_PARTITION must give each of the {pp_size} stages a number of layers, 1 or more, with commas
      between, and not {SGLANG_PP_LAYER_PARTITION!r}
    at: env.SGLANG_PP_LAYER_PARTITION
    source: srt/distributed/utils.py:get_pp_indices
    fails: later
    bad: {args: {pp-size: 2}, env: {SGLANG_PP_LAYER_PARTITION: '2,1,1'}}
    good: {env: {SGLANG_PP_LAYER_PARTITION: '3,1'}}
  - if: pp_size > 1 and len(stage_sizes) == pp_size and sum(stage_sizes) != layers
    rule: value-out-of-range
    say: SGLANG_PP_LAYER_PARTITION adds up to {sum(stage_sizes)} layers, and the model has {layers}
    at: env.SGLANG_PP_LAYER_PARTITION
    source: srt/distributed/utils.py:get_pp_indices
    fails: later
    bad: {args: {pp-size: 2}, env: {SGLANG_PP_LAYER_PARTITION: '3,2'}}
    good: {env: {SGLANG_PP_LAYER_PARTITION: '3,1'}}
  - if: pp_size > 1 and 'stages_cache_all_layers' in traits and not bundled
    severity: note
    say: for {architecture}, SGLang may give each of the {pp_size} stages a KV cache for all of the model's layers
    mend: the bundled engine does not, and neither does --tp-size
    engines: sglang>=0.5.5.post1
    at: args.pp-size
    source: srt/model_executor/model_runner_components/layer_setup.py:_resolve_pp_layer_range
    bad: {model: {extends: moe, config: {architectures: [MiniMaxM2ForCausalLM]}}, args: {pp-size: 2}}
    good: {args: {pp-size: null, tp-size: 2}}
  - if: pp_size == 1 and SGLANG_PP_LAYER_PARTITION
    rule: inert-setting
    severity: warning
    say: SGLANG_PP_LAYER_PARTITION has no effect without --pp-size
    at: env.SGLANG_PP_LAYER_PARTITION
    bad: {env: {SGLANG_PP_LAYER_PARTITION: '3,1'}}
    good: {args: {pp-size: 2}}
  # SGLang's own checks refuse all other drafting in a pipeline.
  - if: bundled and pp_size > 1 and spec and (SGLANG_ENABLE_PP_SPEC or disaggregation_mode == 'prefill')
    rule: incompatible-flags
    say: the bundled engine cannot run --speculative-algorithm {speculative_algorithm} with --pp-size {pp_size}
    mend: drop one of the two
    engines: hybrid
    at: [args.speculative-algorithm, args.pp-size]
    bad: {model: mla, args: {pp-size: 2, speculative-algorithm: EAGLE}, env: {SGLANG_ENABLE_PP_SPEC: 1}}
    good: {args: {speculative-algorithm: null}, env: {SGLANG_ENABLE_PP_SPEC: null}}
