# How SGLang reads a checkpoint's files. tests/lsgctl/checkpoint/test_against_sglang.py compares this with its code.
schema: 1

# Where a multimodal model keeps its language model's config. The first key that the config has counts.
nested_configs: [thinker_config, llm_config, language_config, text_config]
# transformers saves a nested config without the values that are its class's defaults. These are by `model_type`.
nested_defaults:
  gemma3_text:
    {vocab_size: 262208, num_attention_heads: 8, num_key_value_heads: 4, head_dim: 256, tie_word_embeddings: true,
     max_position_embeddings: 131072}
  llama:
    {vocab_size: 32000, num_attention_heads: 32, num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 11008}

# Files that only look like weights.
never_loaded:
  ["*training_args.bin", "*optimizer.bin", "*optimizer.pt", "*scheduler.pt", "*scaler.pt", trie_output_head.safetensors]
# The model classes that load mtp.safetensors even if the index omits it.
load_unlisted_draft: [Glm4MoeForCausalLM, Glm4MoeLiteForCausalLM]
# The beginnings of the names of tensors that SGLang skips, by `model_type`.
skipped_tensors:
  qwen3_omni_moe: [talker., code2wav.]

# Mistral's own layout: params.json and consolidated*.safetensors.
mistral:
  names: [mistral-large-3, mistral-small-4, leanstral]  # With one of these in its path, a checkpoint is read that way.
  need_a_name: [sglang<1, hybrid<1]  # The releases that otherwise ignore params.json.
  keys:
    {dim: hidden_size, n_layers: num_hidden_layers, n_heads: num_attention_heads, n_kv_heads: num_key_value_heads,
     hidden_dim: intermediate_size, activation: hidden_act, tied_embeddings: tie_word_embeddings}
  moe_keys:
    {num_experts: n_routed_experts, expert_hidden_dim: moe_intermediate_size, num_shared_experts: n_shared_experts}
  defaults: {hidden_act: silu, max_position_embeddings: 128000, config_format: mistral}  # The last is lsgctl's mark.
  classes:
    dense: {architectures: [MistralForCausalLM], model_type: mistral}
    moe: {architectures: [MixtralForCausalLM], model_type: transformer}
    shared_experts: {architectures: [MistralLarge3ForCausalLM], model_type: deepseek_v3}
    vision: {architectures: [PixtralForConditionalGeneration], model_type: pixtral}

# A quantization_config lists modules by name. Each part of a model is looked up by its last projection, in every
# spelling that the families have for it.
modules:
  layers: [model.layers, model.language_model.layers, language_model.model.layers, thinker.model.layers, backbone.layers, layers]
  head: [lm_head, language_model.lm_head, thinker.lm_head, head]
  in_a_layer:
    attention: [self_attn.o_proj, mixer.o_proj, attn.wo_b, attention.wo]
    linear_attention: [linear_attn.out_proj, mixer.out_proj, mamba.out_proj]
    mlp: [mlp.down_proj, feed_forward.down_proj, mixer.down_proj, feed_forward.w2]
    shared_experts:
      [mlp.shared_experts.down_proj, mlp.shared_expert.down_proj, block_sparse_moe.shared_experts.down_proj,
       feed_forward.shared_expert.down_proj, mixer.shared_experts.down_proj, ffn.shared_experts.w2,
       shared_experts.w2, share_expert.down_proj, shared_mlp.output_linear]
    experts:
      [mlp.experts.0.down_proj, block_sparse_moe.experts.0.w2, feed_forward.experts.0.down_proj,
       mixer.experts.0.down_proj, ffn.experts.0.w2, experts.0.down_proj, experts.0.w2, moe.down_proj]

# What the bundled engine makes of a GGUF's tensors. Each pattern is searched for in a tensor's name. A tensor stays as
# the file has it, but FP32 becomes 16 bits.
gguf:
  embedding: token_embd.weight
  head: output.weight
  experts: '^blk\.\d+\.ffn_(gate|up|down|gate_up)_exps\.(weight|bias)$'
  cut_by_ranks: 'ffn_down_exps\.weight'  # Its blocks run along the channels that the ranks share out.
  skipped: 'nextn\.(embed_tokens|shared_head_head)\.'  # The draft head uses the model's own.
  halves: {'attn_[kv]_b': attn_kv_b}  # These are not loaded from a file that has the whole matrix too.
  # These are unpacked to 16 bits, and kept this many times.
  unpacked: {'ffn_gate_inp': 1, 'attn_(k|v|kv)_b\.': 2}
  # The `model_type` of a GGUF's config, where its checkpoint has another.
  model_types: {qwen3_5_moe: qwen3_5_moe_text, gemma4: gemma4_text, kimi_k2: deepseek_v3, kimi_k25: deepseek_v3}
