schema: 1
description: GLM-5.3-Flash with NVFP4 routed experts
source: >-
  The defaults of SGLang 1.0.1's configs/glm5_next.py, which FlashML-org/FreeToken#332 and JustVugg/colibri#1243
  confirm. The size has one source, and may be in GiB.
path: nvidia/GLM-5.3-Flash-NVFP4
weights_gb: 191
config:
  architectures: [Glm5NextForConditionalGeneration]
  model_type: glm5_next
  num_hidden_layers: 45
  first_k_dense_replace: 3
  hidden_size: 4096
  num_attention_heads: 64
  n_routed_experts: 288
  num_experts_per_tok: 8
  moe_intermediate_size: 2048
  quantization_config: {quant_method: modelopt, quant_algo: NVFP4}
