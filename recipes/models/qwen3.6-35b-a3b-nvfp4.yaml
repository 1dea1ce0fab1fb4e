schema: 1
description: Qwen3.6-35B-A3B with NVFP4 experts and FP8 attention
source: >-
  vllm-project/recipes:models/Qwen/Qwen3.6-35B-A3B.yaml@8959cf6 and noonghunna/club-3090#607. Layers, widths and
  heads are Qwen3.5's, from THUDM/slime:scripts/models/qwen3.5-35B-A3B.sh@10cefc3; the heads are unconfirmed for 3.6.
path: nvidia/Qwen3.6-35B-A3B-NVFP4
weights_gb: 23.4
config:
  architectures: [Qwen3_5MoeForConditionalGeneration]
  model_type: qwen3_5_moe
  num_hidden_layers: 40
  hidden_size: 2048
  num_attention_heads: 16
  num_key_value_heads: 2
  num_experts: 256
  num_experts_per_tok: 8
  moe_intermediate_size: 512
  quantization_config: {quant_method: modelopt, quant_algo: NVFP4}
