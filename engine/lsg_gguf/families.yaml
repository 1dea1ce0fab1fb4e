# How a GGUF's metadata becomes a Hugging Face config, for each of llama.cpp's architectures. `common` applies first.
#
#   name      the models, for messages
#   fixed     keys of the config that the metadata does not state
#   counts, numbers, flags
#             a key of the config, and the file's key without its architecture. Of several, the first present counts
#   defaults  values for keys that the file lacks
#   tensors   a key of the config that is true if a layer has one of these tensors
#   derived   the rules in derived.py that add what takes arithmetic
#   draft     the key for the number of draft layers, which is 0 if the file lacks their tensors
#   needs     a tensor without which the file is of a relative that is not served
#   excludes  a key of the file that marks such a relative
#   variants  more of all this, for files whose keys have the values in `when`
#   sampling  the publisher's settings, for a file that is too old to state them
common:
  fixed: {dtype: bfloat16, hidden_act: silu}
  counts:
    hidden_size: embedding_length
    intermediate_size: feed_forward_length
    max_position_embeddings: context_length
    num_attention_heads: attention.head_count
  numbers: {rms_norm_eps: attention.layer_norm_rms_epsilon}
  tensors: {attention_bias: [attn_q.bias, attn_qkv.bias]}
  defaults: {rope.freq_base: 10000.0}

x-attention: &attention
  num_key_value_heads: [attention.head_count_kv, attention.head_count]
  num_experts_per_tok: expert_used_count
x-qwen: &qwen
  <<: *attention
  intermediate_size: [feed_forward_length, expert_feed_forward_length]
  moe_intermediate_size: expert_feed_forward_length
  num_experts: expert_count
x-linear-attention: &linear-attention
  <<: *qwen
  shared_expert_intermediate_size: expert_shared_feed_forward_length
  linear_conv_kernel_dim: ssm.conv_kernel
  linear_key_head_dim: ssm.state_size
  linear_num_key_heads: ssm.group_count
  linear_num_value_heads: ssm.time_step_rank
x-grouped-experts: &grouped-experts
  num_experts_per_tok: expert_used_count
  moe_intermediate_size: expert_feed_forward_length
  n_routed_experts: expert_count
  n_shared_experts: expert_shared_count
  first_k_dense_replace: leading_dense_block_count
  n_group: expert_group_count
  topk_group: expert_group_used_count
x-grouped-defaults: &grouped-defaults
  {expert_group_count: 1, expert_group_used_count: 1, expert_weights_scale: 1.0, expert_weights_norm: false}

families:
  qwen3moe:
    name: Qwen3 MoE
    fixed: {architectures: [Qwen3MoeForCausalLM], model_type: qwen3_moe, norm_topk_prob: true}
    counts: *qwen
    derived: [head_size, rope]
    sampling: {temperature: 0.6, top_k: 20, top_p: 0.95}

  qwen3next:
    name: Qwen3-Next
    fixed: {architectures: [Qwen3NextForCausalLM], model_type: qwen3_next, norm_topk_prob: true}
    counts: *linear-attention
    defaults: {full_attention_interval: 4}
    derived: [head_size, rope, rotary_share, linear_attention]
    draft: num_nextn_predict_layers

  qwen35moe:
    name: Qwen3.5 and 3.6 MoE
    fixed:
      architectures: [Qwen3_5MoeForCausalLM]
      model_type: qwen3_5_moe_text
      norm_topk_prob: true
      attn_output_gate: true
      mamba_ssm_dtype: float32
    counts: *linear-attention
    defaults: {full_attention_interval: 4}
    derived: [head_size, rope, rotary_share, rope_sections, linear_attention]
    draft: mtp_num_hidden_layers

  glm4moe:
    name: GLM-4.x
    fixed: {architectures: [Glm4MoeForCausalLM], model_type: glm4_moe}
    counts: {<<: [*attention, *grouped-experts]}
    numbers: {routed_scaling_factor: expert_weights_scale}
    flags: {norm_topk_prob: expert_weights_norm}
    defaults: *grouped-defaults
    tensors: {use_qk_norm: [attn_q_norm.weight]}
    derived: [head_size, rope, rotary_share]
    draft: num_nextn_predict_layers
    excludes: rope.dimension_sections  # GLM-4.5V

  deepseek2:
    name: DeepSeek-V3, Kimi-K2
    fixed:
      architectures: [DeepseekV3ForCausalLM]
      model_type: deepseek_v3
      topk_method: noaux_tc
      moe_layer_freq: 1
    counts:
      <<: *grouped-experts
      num_key_value_heads: attention.head_count
      kv_lora_rank: attention.kv_lora_rank
      qk_rope_head_dim: rope.dimension_count
      v_head_dim: [attention.value_length_mla, attention.value_length]
    numbers: {routed_scaling_factor: expert_weights_scale}
    flags: {norm_topk_prob: expert_weights_norm}
    defaults: *grouped-defaults
    derived: [rope, latent_attention, scoring]
    draft: num_nextn_predict_layers
    needs: exp_probs_b.bias  # DeepSeek-V2 routes without it
    excludes: attention.temperature_scale  # Mistral's
    variants:
      - when: {embedding_length: 7168, expert_count: 256}  # DeepSeek-V3 and R1
        defaults: {expert_group_count: 8, expert_group_used_count: 4}
      - when: {embedding_length: 7168, expert_count: 384}  # Kimi-K2; the files of K2.5 state their own
        defaults: {rope.scaling.yarn_beta_fast: 1.0}
      - when: {tokenizer.ggml.pre: glm4}  # GLM-4.7-Flash
        fixed: {architectures: [Glm4MoeLiteForCausalLM], model_type: glm4_moe_lite, partial_rotary_factor: 1.0}

  minimax-m2:
    name: MiniMax-M2
    fixed: {architectures: [MiniMaxM2ForCausalLM], model_type: minimax_m2, qk_norm_type: per_layer}
    counts: {<<: *attention, num_local_experts: expert_count, rotary_dim: rope.dimension_count}
    tensors: {use_qk_norm: [attn_q_norm.weight], use_routing_bias: [exp_probs_b.bias]}
    derived: [head_size, rope, rotary_share, scoring]

  gpt-oss:
    name: gpt-oss
    fixed: {architectures: [GptOssForCausalLM], model_type: gpt_oss, swiglu_limit: 7.0}
    counts: {<<: *attention, num_local_experts: expert_count, sliding_window: attention.sliding_window}
    defaults: {rope.scaling.yarn_truncate: false}
    derived: [head_size, rope, alternating_windows]

  gemma4:
    name: Gemma-4 MoE
    fixed:
      architectures: [Gemma4ForCausalLM]
      model_type: gemma4_text
      hidden_activation: gelu_pytorch_tanh
      enable_moe_block: true
    counts:
      head_dim: attention.key_length_swa
      global_head_dim: attention.key_length
      sliding_window: attention.sliding_window
      num_experts: expert_count
      top_k_experts: expert_used_count
      moe_intermediate_size: expert_feed_forward_length
      num_kv_shared_layers: attention.shared_kv_layers
      hidden_size_per_layer_input: embedding_length_per_layer_input
    defaults: {attention.shared_kv_layers: 0, embedding_length_per_layer_input: 0, rope.freq_base_swa: 10000.0}
    derived: [gemma_attention]

  granitemoe:
    name: Granite MoE
    fixed: {architectures: [GraniteMoeForCausalLM], model_type: granitemoe}
    counts: {<<: *attention, num_local_experts: expert_count}
    numbers:
      attention_multiplier: attention.scale
      embedding_multiplier: embedding_scale
      residual_multiplier: residual_scale
      logits_scaling: logit_scale
    derived: [rope]
    excludes: expert_shared_feed_forward_length

# What a file of any family may state that changes how it must be computed. `usual` is a value that changes nothing.
refused:
  prism.hadamard.version: {cause: has a Hadamard transform folded into its weights}
  attention.causal: {usual: true, cause: attends in both directions}

# The counts that may be 0.
may_be_zero: [leading_dense_block_count, expert_shared_count, nextn_predict_layers, attention.q_lora_rank,
              attention.shared_kv_layers, embedding_length_per_layer_input]

# By `expert_gating_func`. Files without that key have a routing bias, which goes with the sigmoid.
scoring: {1: softmax, 2: sigmoid}

# The keys of YaRN in a config, and in a file after `rope.scaling.`.
yarn:
  {beta_fast: yarn_beta_fast, beta_slow: yarn_beta_slow, extrapolation_factor: yarn_ext_factor, attn_factor: yarn_attn_factor}

# The keys of generation_config.json, and of a file after `general.sampling.`.
sampling: {temperature: temp, top_k: top_k, top_p: top_p, min_p: min_p, repetition_penalty: penalty_repeat}

# GGUF files that are not models, by `general.type` or architecture.
others: {clip: the vision part of a model, mmproj: the vision part of a model, adapter: a LoRA adapter,
         imatrix: an importance matrix}
