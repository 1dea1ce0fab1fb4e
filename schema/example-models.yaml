# Small models for the examples of checks and gates. The dimensions follow the config.json of the checkpoint named above
# each, with fewer layers, so that the weights fit any GPU. `extends` starts from another example model.
schema: 1
models:
  # meta-llama/Llama-3.1-8B
  dense:
    path: example/dense
    config:
      {architectures: [LlamaForCausalLM], model_type: llama, num_hidden_layers: 4, hidden_size: 4096, head_dim: 128,
       num_attention_heads: 32, num_key_value_heads: 8, intermediate_size: 14336, vocab_size: 128256, hidden_act: silu,
       max_position_embeddings: 32768, torch_dtype: bfloat16}
  # The same model as a folder, for the checks that look at a checkpoint's files.
  dense-folder: {path: ./example-checkpoint}
  dense-fp8:
    extends: dense
    config:
      quantization_config: &fp8 {quant_method: fp8, fmt: e4m3, activation_scheme: dynamic, weight_block_size: [128, 128]}
  # Qwen/Qwen3-30B-A3B
  moe:
    path: example/moe
    config:
      {architectures: [Qwen3MoeForCausalLM], model_type: qwen3_moe, num_hidden_layers: 4, hidden_size: 2048,
       head_dim: 128, num_attention_heads: 32, num_key_value_heads: 4, intermediate_size: 6144, num_experts: 128,
       num_experts_per_tok: 8, moe_intermediate_size: 768, vocab_size: 151936, hidden_act: silu,
       max_position_embeddings: 40960, torch_dtype: bfloat16}
  moe-fp8:
    extends: moe
    config: {quantization_config: *fp8}
  moe-gguf:
    extends: moe
    path: /models/moe-Q4_K_M.gguf
    config:
      quantization_config: {quant_method: gguf, architecture: qwen3moe, types: [F32, Q4_K, Q6_K], block: 256}
  moe-nvfp4:
    extends: moe
    config:
      quantization_config: {quant_method: modelopt, quant_algo: NVFP4, group_size: 16, ignore: [lm_head]}
  moe-w4a16:
    extends: moe
    config:
      quantization_config:
        quant_method: modelopt
        quant_algo: MIXED_PRECISION
        quantized_layers: {model.layers.0.mlp.experts: {quant_algo: W4A16_NVFP4, group_size: 16}}
  # deepseek-ai/DeepSeek-V3, with fewer experts too
  mla:
    path: example/mla
    config:
      {architectures: [DeepseekV3ForCausalLM], model_type: deepseek_v3, num_hidden_layers: 4, hidden_size: 7168,
       num_attention_heads: 128, num_key_value_heads: 128, kv_lora_rank: 512, q_lora_rank: 1536, qk_nope_head_dim: 128,
       qk_rope_head_dim: 64, v_head_dim: 128, intermediate_size: 18432, n_routed_experts: 32, n_shared_experts: 1,
       num_experts_per_tok: 8, moe_intermediate_size: 2048, first_k_dense_replace: 3, num_nextn_predict_layers: 1,
       vocab_size: 129280, hidden_act: silu, max_position_embeddings: 163840, torch_dtype: bfloat16}
  # deepseek-ai/DeepSeek-V3.2: latent attention with a sparse indexer
  dsa:
    extends: mla
    config:
      {architectures: [DeepseekV32ForCausalLM], model_type: deepseek_v32, index_topk: 2048, index_head_dim: 128,
       index_n_heads: 64}
  # Qwen/Qwen3-Next-80B-A3B-Instruct, with fewer experts too: linear attention in three layers of four
  linear:
    path: example/linear
    config:
      {architectures: [Qwen3NextForCausalLM], model_type: qwen3_next, num_hidden_layers: 4, hidden_size: 2048,
       head_dim: 256, num_attention_heads: 16, num_key_value_heads: 2, full_attention_interval: 4,
       linear_num_key_heads: 16, linear_num_value_heads: 32, linear_key_head_dim: 128, linear_value_head_dim: 128,
       linear_conv_kernel_dim: 4, intermediate_size: 5120, num_experts: 128, num_experts_per_tok: 10,
       moe_intermediate_size: 512, shared_expert_intermediate_size: 512, vocab_size: 151936, hidden_act: silu,
       max_position_embeddings: 262144, torch_dtype: bfloat16}
  # Qwen/Qwen2.5-72B-Instruct-AWQ and Qwen/Qwen3-30B-A3B-GPTQ-Int4, for their quantisation
  dense-awq:
    extends: dense
    config:
      quantization_config: {quant_method: awq, bits: 4, group_size: 128, zero_point: true}
  moe-gptq:
    extends: moe
    config:
      quantization_config: {quant_method: gptq, bits: 4, group_size: 128, sym: true, desc_act: false}
  # deepseek-ai/DeepSeek-V4-Flash, with fewer experts too
  deepseek-v4:
    path: example/deepseek-v4
    config:
      {architectures: [DeepseekV4ForCausalLM], model_type: deepseek_v4, num_hidden_layers: 4, hidden_size: 4096,
       head_dim: 512, num_attention_heads: 64, num_key_value_heads: 1, qk_rope_head_dim: 64, q_lora_rank: 1024,
       index_topk: 512, index_head_dim: 128, index_n_heads: 64, compress_ratios: [0, 0, 4, 128], n_routed_experts: 32,
       n_shared_experts: 1, num_experts_per_tok: 6, moe_intermediate_size: 2048, num_nextn_predict_layers: 1,
       sliding_window: 128, vocab_size: 129280, max_position_embeddings: 1048576, torch_dtype: bfloat16}
  deepseek-v41:
    extends: deepseek-v4
    config: {model_type: deepseek_v41, compress_ratios: [0, 0, 2, 1], kv_source_layer_ids: [2, 3]}
