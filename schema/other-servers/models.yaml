# What `lsgctl import` knows of a model from its name alone, beside the layers in recipes/models/.
# The ids and figures are model-labelled, and were not checked against the hub.
schema: 1

# By `model_type`, each checkpoint's longest context. A second figure is the bits of a weight, where they are not 16.
with_experts:
  qwen3_moe:
    Qwen/Qwen3-30B-A3B-Instruct-2507: [262144]
    Qwen/Qwen3-30B-A3B-Thinking-2507: [262144]
    Qwen/Qwen3-235B-A22B: [40960]
    Qwen/Qwen3-235B-A22B-Instruct-2507: [262144]
    Qwen/Qwen3-235B-A22B-Thinking-2507: [262144]
    Qwen/Qwen3-Coder-480B-A35B-Instruct: [262144]
  qwen3_vl_moe:
    Qwen/Qwen3-VL-30B-A3B-Instruct: [262144]
    Qwen/Qwen3-VL-30B-A3B-Thinking: [262144]
    Qwen/Qwen3-VL-235B-A22B-Instruct: [262144]
  qwen3_next:
    Qwen/Qwen3-Next-80B-A3B-Instruct: [262144]
    Qwen/Qwen3-Coder-Next: [262144]
  qwen3_5_moe:
    Qwen/Qwen3.5-397B-A17B: [262144]
    Qwen/Qwen3.6-35B-A3B: [262144]
  glm4_moe:
    zai-org/GLM-4.5-Air: [131072]
    zai-org/GLM-4.5: [131072]
    zai-org/GLM-4.6: [202752]
    zai-org/GLM-4.7: [202752]
  glm_moe_dsa:
    zai-org/GLM-5-FP8: [202752, 8]
  deepseek_v2:
    deepseek-ai/DeepSeek-V2-Lite-Chat: [163840]
    deepseek-ai/DeepSeek-Coder-V2-Lite-Instruct: [163840]
  deepseek_v3:
    deepseek-ai/DeepSeek-V3: [163840, 8]
    deepseek-ai/DeepSeek-V3-0324: [163840, 8]
    deepseek-ai/DeepSeek-V3.1: [163840, 8]
    deepseek-ai/DeepSeek-V3.1-Terminus: [163840, 8]
    deepseek-ai/DeepSeek-R1-0528: [163840, 8]
  deepseek_v32:
    deepseek-ai/DeepSeek-V3.2: [163840, 8]
  kimi_k2:
    moonshotai/Kimi-K2-Instruct: [131072, 8]
    moonshotai/Kimi-K2-Instruct-0905: [262144, 8]
    moonshotai/Kimi-K2-Thinking: [262144, 4]
  minimax_m2:
    MiniMaxAI/MiniMax-M2: [196608, 8]
    MiniMaxAI/MiniMax-M2.1: [196608, 8]
    MiniMaxAI/MiniMax-M2.5: [196608, 8]
  mixtral:
    mistralai/Mixtral-8x7B-Instruct-v0.1: [32768]
dense:
  qwen3:
    Qwen/Qwen3-0.6B: [40960]
    Qwen/Qwen3-1.7B: [40960]
    Qwen/Qwen3-4B: [40960]
    Qwen/Qwen3-4B-Instruct-2507: [262144]
    Qwen/Qwen3-8B: [40960]
    Qwen/Qwen3-14B: [40960]
    Qwen/Qwen3-32B: [40960]
  qwen3_5:
    Qwen/Qwen3.5-4B: [262144]
    Qwen/Qwen3.5-9B: [262144]
    Qwen/Qwen3.5-27B: [262144]
    Qwen/Qwen3.6-27B: [262144]
  qwen2:
    Qwen/Qwen2.5-7B-Instruct: [32768]
    Qwen/Qwen2.5-Coder-7B-Instruct: [32768]
    Qwen/Qwen2.5-Coder-32B-Instruct: [32768]
  llama:
    meta-llama/Llama-3.1-8B-Instruct: [131072]
    meta-llama/Llama-3.2-1B-Instruct: [131072]
    meta-llama/Llama-3.2-3B-Instruct: [131072]
    meta-llama/Llama-3.3-70B-Instruct: [131072]
  gemma3:
    google/gemma-3-4b-it: [131072]
    google/gemma-3-12b-it: [131072]
    google/gemma-3-27b-it: [131072]
  gemma4:
    google/gemma-4-31B-it: [262144]

# For a model that is not listed. Its name is matched in lower case, and the first pattern counts.
types_by_name:
  'qwen-?3\.[56]': qwen3_5
  'qwen-?3-vl': qwen3_vl
  'qwen-?3(?![.\d])': qwen3
  'qwen-?2\.5': qwen2
  'glm-?4\.[5-7]': glm4_moe
  'glm-?5': glm_moe_dsa
  'gemma-?4': gemma4
  'kimi-k2\.\d': kimi_k25
  'minimax-m2': minimax_m2
  'llama-?3': llama
# It has no experts if its name has one of these families and a size, and no sign of experts.
dense_names: '(llama-?[23]|qwen|qwq|gemma|mistral(?!-small-4|-large)|devstral|phi-?[34]|smollm).*\d[bm]\b'
expert_names: 'moe|[-.\db]a\d|\dx\d|\de\b|reap|next|flash'

# The quant of a repository that is named without one. The first pattern that its name matches counts.
default_quants: {'^(?!unsloth/).*gpt-oss': MXFP4, '': Q4_K_M}
hub_hosts: [huggingface.co, hf.co]

# Short names that `kt run` takes.
short_names:
  m2: MiniMax-M2
  m2.1: MiniMax-M2.1
  dsv3: DeepSeek-V3
  dsv3.2: DeepSeek-V3.2
  v3.2: DeepSeek-V3.2
  k2-thinking: Kimi-K2-Thinking
  qwen3-30b: Qwen3-30B-A3B

# These keep their language model's config under `text_config`, except as a GGUF.
nested_config: [qwen3_vl, qwen3_vl_moe, qwen3_5, qwen3_5_moe, gemma3, gemma4, llama4, kimi_k25]
# These attend with FlashInfer, which reads an FP8 cache on every card. Triton's attention cannot on an RTX 3090.
fp8_cache: [qwen3, qwen3_moe, qwen3_vl_moe, qwen3_next, qwen3_5, qwen3_5_moe, glm4_moe, minimax_m2, llama, mixtral]
# By the most bits that a weight had before, the format in which the engine keeps a checkpoint's 16-bit experts.
expert_formats: {5: int4, 8: fp8}
