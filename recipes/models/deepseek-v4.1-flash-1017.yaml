schema: 1
description: DeepSeek-V4.1-Flash-1017, MXFP4 experts and FP8 dense layers
source: >-
  Third-party copies of the September checkpoint's config. Lsglang's figures for 1017 (40 layers, 8.96 MiB
  an expert at TP2) agree with them. The checkpoint's size is not known, so fit counts it from the shapes.
path: deepseek-ai/DeepSeek-V4.1-Flash-1017
config:
  architectures: [DeepseekV4ForCausalLM]
  model_type: deepseek_v41
  num_hidden_layers: 40
  hidden_size: 5120
  num_attention_heads: 64
  num_key_value_heads: 1
  n_routed_experts: 384
  num_experts_per_tok: 6
  moe_intermediate_size: 2304
  n_shared_experts: 1
  vocab_size: 129280
  max_position_embeddings: 1048576
  head_dim: 512
  qk_rope_head_dim: 64
  q_lora_rank: 1280
  o_lora_rank: 1024
  o_groups: 8
  index_n_heads: 32
  index_head_dim: 128
  index_topk: 512
  sliding_window: 128
  kv_source_layer_ids: [2, 8, 14, 20]
  index_source_layer_ids: [2, 8, 14, 20, 24, 28, 32, 36]
  hc_mult: 4
  engram_max_ngram_size: 4
  engram_n_heads: 8
  engram_num_embeddings: [384006168, 384016682]
  engram_head_dim: 256
  num_nextn_predict_layers: 3
  dspark_n_routed_experts: 128
  compress_ratios:
    [0, 0, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
     1, 1, 0, 0, 0]
  expert_dtype: fp4
  quantization_config: {quant_method: fp8, weight_block_size: [32, 32], scale_fmt: ue8m0}
kv_bytes_per_token: 1630  # Lsglang's figure, from the comments of its 5060 Ti launch script
