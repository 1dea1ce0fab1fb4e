schema: 1
description: Qwen3-30B-A3B in BF16
path: Qwen/Qwen3-30B-A3B
weights_gb: 61.1
config:
  architectures: [Qwen3MoeForCausalLM]
  model_type: qwen3_moe
  num_hidden_layers: 48
  hidden_size: 2048
  num_attention_heads: 32
  num_key_value_heads: 4
  head_dim: 128
  num_experts: 128
  num_experts_per_tok: 8
  moe_intermediate_size: 768
  max_position_embeddings: 40960
  vocab_size: 151936
