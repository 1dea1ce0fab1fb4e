schema: 1
description: Qwen3.8-Flash-Next with NVFP4 experts and MTP head, and FP8 attention
source: anthony-chaudhary/fak#9122 and ROCm/aiter#5379. The checkpoint's size is not known.
path: lovedheart/Qwen3.8-Flash-Next-NVFP4-W4A16-ATTN-FP8-MTP-NVFP4
config:
  architectures: [Qwen4ExpForConditionalGeneration]
  model_type: qwen4_exp
  num_hidden_layers: 48
  hidden_size: 2560
  num_attention_heads: 24
  num_key_value_heads: 2
  num_experts: 512
  num_experts_per_tok: 10
  moe_intermediate_size: 640
  quantization_config: {quant_method: modelopt, quant_algo: NVFP4}
