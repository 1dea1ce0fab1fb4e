# GLM-5.2's shape, which its checkpoints share.
schema: 1
source: ai-dynamo/aiconfigurator:src/aiconfigurator/model_configs/nvidia--GLM-5.2-NVFP4_config.json@7b3a01f
config:
  architectures: [GlmMoeDsaForCausalLM]
  model_type: glm_moe_dsa
  num_hidden_layers: 78
  first_k_dense_replace: 3
  num_nextn_predict_layers: 1
  hidden_size: 6144
  intermediate_size: 12288
  num_attention_heads: 64
  num_key_value_heads: 64
  kv_lora_rank: 512
  q_lora_rank: 2048
  qk_nope_head_dim: 192
  qk_rope_head_dim: 64
  v_head_dim: 256
  index_n_heads: 32
  index_head_dim: 128
  index_topk: 2048
  n_routed_experts: 256
  n_shared_experts: 1
  num_experts_per_tok: 8
  moe_intermediate_size: 2048
  vocab_size: 154880
  max_position_embeddings: 1048576
