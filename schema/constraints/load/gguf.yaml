# Models in GGUF. What the bundled engine refuses beside a GGUF is in its support.yaml.
# Lsglang's own kernels are closed, so what it inherits from SGLang is only a warning there.
schema: 1
rule: unsupported-model
severity: error
checks:
  - if: gguf and gguf_shards > 1 and load_format in ('auto', 'gguf')
    say: SGLang reads one file of a GGUF, and this model has {gguf_shards} shards
    mend: use the engine hybrid, or join the shards with `llama-gguf-split --merge`
    except: hybrid
    at: model
    source: srt/model_loader/loader.py:GGUFModelLoader
    fails: later
    bad: {model: {path: /models/dense-Q8_0-00001-of-00002.gguf}}
    good: {model: {path: /models/dense-Q8_0.gguf}}
  - if: &unmapped >-
      gguf and load_format in ('auto', 'gguf') and gguf_architecture in ('qwen3next', 'qwen35moe', 'qwen3vlmoe',
      'glm4moe', 'glm-dsa', 'deepseek2', 'minimax-m2', 'gpt-oss')
    say: &no-names SGLang's own loader has no names for the tensors of a GGUF of the architecture {gguf_architecture}
    mend: use the engine hybrid
    except: [hybrid, lsglang]
    at: model
    source: srt/model_loader/loader.py:_get_gguf_weights_map
    fails: later
    bad: {model: &unmapped-model {extends: moe-gguf, config: {quantization_config: {architecture: glm4moe}}}}
    good: {engine: hybrid@0.5.23}
  - if: *unmapped
    say: *no-names
    mend: use the engine hybrid
    engines: lsglang
    severity: warning
    at: model
    bad: {model: *unmapped-model}
    good: {engine: hybrid@0.5.23}
  - if: gguf and load_format in ('auto', 'gguf') and gguf_architecture in ('granitemoe', 'gemma4') and experts
    say: SGLang's own loader gives a GGUF's experts the names of Qwen's, which a {gguf_architecture} model does not have
    mend: use the engine hybrid
    except: hybrid
    severity: warning
    at: model
    source: srt/model_loader/weight_utils.py:gguf_quant_weights_iterator
    fails: later
    bad: {model: {extends: moe-gguf, config: {quantization_config: {architecture: granitemoe}}}}
    good: {engine: hybrid@0.5.23}
  - if: gguf and load_format in ('auto', 'gguf') and gguf_architecture == 'qwen3moe'
    say: >-
      for a GGUF, SGLang does not scale the weights of Qwen3's chosen experts to a sum of 1, so the answers differ from
      the model's
    mend: use the engine hybrid
    engines: sglang>=0.5.11
    except: hybrid
    severity: warning
    at: model
    source: srt/models/qwen3_moe.py:Qwen3MoeSparseMoeBlock
    fails: later
    bad: {model: moe-gguf}
    good: {engine: hybrid@0.5.23}
  - let:
      lacking: gguf and gguf_types & {'MXFP4', 'NVFP4', 'TQ1_0', 'TQ2_0', 'Q1_0', 'Q2_0'}
    if: gguf and lacking and load_format in ('auto', 'gguf') and device in (None, 'cuda')
    say: SGLang has no kernels for a GGUF's tensors of the type {min(lacking)}
    mend: use the engine hybrid, or another quant
    except: [hybrid, lsglang]
    at: model
    source: srt/layers/quantization/gguf.py:fused_mul_mat_gguf
    fails: later
    bad: {model: {extends: moe-gguf, config: {quantization_config: {architecture: llama, types: [MXFP4, Q8_0]}}}}
    good: {engine: hybrid@0.5.23}
  - if: gguf and device == 'cpu' and load_format in ('auto', 'gguf') and gguf_types - {'F32', 'F16', 'BF16'}
    say: SGLang's kernels for a quantised GGUF need a GPU
    mend: use the engine hybrid for a model with experts, and otherwise the model's 16-bit checkpoint
    except: hybrid
    at: model
    source: srt/layers/quantization/gguf.py:fused_mul_mat_gguf
    fails: later
    bad: {model: {extends: moe-gguf, config: {quantization_config: {architecture: llama}}}, args: {device: cpu}}
    good: {args: {device: null}}
  - if: gguf and not hybrid
    say: the bundled engine loads a GGUF only while it runs the experts
    mend: drop LK_MOE_HYBRID_ENABLED
    engines: hybrid
    severity: warning
    at: env.LK_MOE_HYBRID_ENABLED
    bad: {model: moe-gguf, env: {LK_MOE_HYBRID_ENABLED: 0}}
    good: {env: {LK_MOE_HYBRID_ENABLED: null}}
  - if: gguf and hybrid and lora_paths and not enable_lora
    rule: incompatible-flags
    say: the bundled engine cannot load a GGUF with --lora-paths
    engines: hybrid
    at: args.lora-paths
    bad: {model: moe-gguf, args: {lora-paths: [org/adapter]}}
    good: {args: {lora-paths: null}}
  - if: gguf and hybrid and moe_tp > expert_intermediate // gguf_block
    rule: tp-does-not-divide-model
    say: >-
      an expert's {expert_intermediate} channels are {expert_intermediate // gguf_block} blocks in this GGUF, which is
      too few for {moe_tp} ranks
    mend: lower --tp-size, or raise --ep-size
    engines: hybrid
    at: args.tp-size
    bad: {model: moe-gguf, args: {tp-size: 4}}
    good: {args: {tp-size: 2}}
  - if: gguf and spec == 'EAGLE' and not speculative_draft_model_path and not gguf_has_draft
    say: this GGUF has no draft head, so --speculative-algorithm {speculative_algorithm} has nothing to draft with
    mend: drop the algorithm, use NGRAM, or choose a GGUF that was made with the head
    engines: hybrid
    at: args.speculative-algorithm
    bad: {model: moe-gguf, args: {speculative-algorithm: NEXTN}}
    good: {model: {config: {num_nextn_predict_layers: 1}}}
