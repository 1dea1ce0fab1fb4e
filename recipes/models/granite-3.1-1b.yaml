schema: 1
description: IBM Granite 3.1 1B-A400M Instruct, a small MoE in BF16
path: ibm-granite/granite-3.1-1b-a400m-instruct
weights_gb: 2.67
config:
  architectures: [GraniteMoeForCausalLM]
  model_type: granitemoe
  torch_dtype: bfloat16
  num_hidden_layers: 24
  hidden_size: 1024
  intermediate_size: 512
  num_local_experts: 32
  num_experts_per_tok: 8
  num_attention_heads: 16
  num_key_value_heads: 8
  max_position_embeddings: 131072
  vocab_size: 49155
  tie_word_embeddings: true
