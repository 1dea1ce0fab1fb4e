schema: 1
description: DeepSeek-R1 in FP8
source: The checkpoint's config, as copied in ai-dynamo/aiconfigurator.
path: deepseek-ai/DeepSeek-R1
weights_gb: 684.49  # counted from the config's shapes
draft_gb: 11.51
config:
  {architectures: [DeepseekV3ForCausalLM], model_type: deepseek_v3, first_k_dense_replace: 3, hidden_act: silu,
   hidden_size: 7168, intermediate_size: 18432, kv_lora_rank: 512, max_position_embeddings: 163840,
   moe_intermediate_size: 2048, n_routed_experts: 256, n_shared_experts: 1, num_attention_heads: 128,
   num_experts_per_tok: 8, num_hidden_layers: 61, num_key_value_heads: 128, num_nextn_predict_layers: 1,
   q_lora_rank: 1536, qk_nope_head_dim: 128, qk_rope_head_dim: 64,
   quantization_config: {quant_method: fp8, weight_block_size: [128, 128]}, v_head_dim: 128, vocab_size: 129280}
