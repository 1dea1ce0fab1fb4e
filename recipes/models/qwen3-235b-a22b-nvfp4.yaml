schema: 1
description: Qwen3-235B-A22B in NVFP4
source: The checkpoint's config, as copied in ai-dynamo/aiconfigurator.
path: nvidia/Qwen3-235B-A22B-NVFP4
weights_gb: 134.10  # counted from the config's shapes
config:
  {architectures: [Qwen3MoeForCausalLM], model_type: qwen3_moe, head_dim: 128, hidden_act: silu, hidden_size: 4096,
   intermediate_size: 12288, max_position_embeddings: 40960, moe_intermediate_size: 1536, num_attention_heads: 64,
   num_experts: 128, num_experts_per_tok: 8, num_hidden_layers: 94, num_key_value_heads: 4,
   quantization_config: {quant_method: modelopt, quant_algo: NVFP4, group_size: 16, kv_cache_quant_algo: FP8},
   vocab_size: 151936}
