schema: 1
description: MiniMax-M2.7 with NVFP4 experts
source: The checkpoint's config, as copied in ai-dynamo/aiconfigurator.
path: nvidia/MiniMax-M2.7-NVFP4
weights_gb: 134.40  # counted from the config's shapes
config:
  {architectures: [MiniMaxM2ForCausalLM], model_type: minimax_m2, head_dim: 128, hidden_act: silu,
   hidden_size: 3072, intermediate_size: 1536, max_position_embeddings: 196608, num_attention_heads: 48,
   num_experts_per_tok: 8, num_hidden_layers: 62, num_key_value_heads: 8, num_local_experts: 256,
   quantization_config: {quant_method: modelopt, quant_algo: NVFP4,
   kv_cache_scheme: {dynamic: false, num_bits: 8, type: float}}, vocab_size: 200064}
