# Measured decode rates of one request, without drafting. README.md explains the keys.
models:
  granite-3.1-1b: {id: ibm-granite/granite-3.1-1b-a400m-instruct, layer: granite-3.1-1b}
  qwen3-30b: {id: Qwen/Qwen3-30B-A3B, layer: qwen3-30b-a3b}
  qwen3-30b-cut: {id: Qwen/Qwen3-30B-A3B, layer: qwen3-30b-a3b, config: {num_hidden_layers: 12}}
  qwen3-235b: {id: Qwen/Qwen3-235B-A22B, layer: qwen3-235b-a22b-nvfp4}
  qwen3.5-35b: {id: Qwen/Qwen3.5-35B-A3B, layer: qwen3.5-35b-a3b}
  qwen3.6-35b: {id: Qwen/Qwen3.6-35B-A3B, layer: qwen3.6-35b-a3b-nvfp4}
  ornith-1.5-35b: {id: ornith-ai/Ornith-1.5-35B-A3B-NVFP4, layer: qwen3.5-35b-a3b}  # Tuned from Qwen3.5-35B-A3B.
  glm-4.7-flash: {id: zai-org/GLM-4.7-Flash, layer: glm-4.7-flash}
  gpt-oss-120b: {id: openai/gpt-oss-120b, layer: gpt-oss-120b}
  deepseek-r1: {id: deepseek-ai/DeepSeek-R1, layer: deepseek-r1}
  deepseek-v4-flash: {id: deepseek-ai/DeepSeek-V4-Flash-0731, layer: deepseek-v4-flash}
  deepseek-v4.1-flash: {id: deepseek-ai/DeepSeek-V4.1-Flash-1017, layer: deepseek-v4.1-flash-1017}
  gpt-oss-20b:
    id: openai/gpt-oss-20b
    config: {model_type: gpt_oss, num_hidden_layers: 24, hidden_size: 2880, intermediate_size: 2880, head_dim: 64,
             num_attention_heads: 64, num_key_value_heads: 8, num_local_experts: 32, num_experts_per_tok: 4,
             vocab_size: 201088}
  mixtral-8x7b:
    id: mistralai/Mixtral-8x7B-v0.1
    config: {model_type: mixtral, num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 14336,
             num_attention_heads: 32, num_key_value_heads: 8, num_local_experts: 8, num_experts_per_tok: 2,
             vocab_size: 32000}
  llama-8b:  # Llama 3 and 3.1 have the same shapes.
    id: meta-llama/Llama-3.1-8B
    config: {model_type: llama, num_hidden_layers: 32, hidden_size: 4096, intermediate_size: 14336,
             num_attention_heads: 32, num_key_value_heads: 8, vocab_size: 128256}
  llama-70b:
    id: meta-llama/Llama-3.1-70B
    config: {model_type: llama, num_hidden_layers: 80, hidden_size: 8192, intermediate_size: 28672,
             num_attention_heads: 64, num_key_value_heads: 8, vocab_size: 128256}
  qwen3-4b:
    id: Qwen/Qwen3-4B
    config: {model_type: qwen3, num_hidden_layers: 36, hidden_size: 2560, intermediate_size: 9728, head_dim: 128,
             num_attention_heads: 32, num_key_value_heads: 8, vocab_size: 151936, tie_word_embeddings: true}
  qwen3-8b:
    id: Qwen/Qwen3-8B
    config: {model_type: qwen3, num_hidden_layers: 36, hidden_size: 4096, intermediate_size: 12288, head_dim: 128,
             num_attention_heads: 32, num_key_value_heads: 8, vocab_size: 151936}
  qwen3-32b:
    id: Qwen/Qwen3-32B
    config: {model_type: qwen3, num_hidden_layers: 64, hidden_size: 5120, intermediate_size: 25600, head_dim: 128,
             num_attention_heads: 64, num_key_value_heads: 8, vocab_size: 151936}

# What several rows share.
shared:
  - &bf16 {expert_bits: 16, dense_bits: 16}
  - &fp8 {expert_bits: 8, dense_bits: 8, head_bits: 16}
  - &int4 {expert_bits: 4.25, dense_bits: 4.25, head_bits: 16}
  - &mxfp4 {expert_bits: 4.25, dense_bits: 16}
  - &mxfp4_gguf {expert_bits: 4.25, dense_bits: 8.5}
  - &q8_0 {expert_bits: 8.5, dense_bits: 8.5}
  - &q4_k_m {expert_bits: 4.85, dense_bits: 4.85, head_bits: 6.6}
  - &q4_0 {expert_bits: 4.5, dense_bits: 4.5, head_bits: 6.6}
  - &race {<<: *mxfp4, source: docs/reference/benchmarks.md, model: qwen3-30b, cores: 14}
  - &race_h100 {<<: *race, source: benchmarks/peers/README.md, gpus: [H100], ram_gb_per_s: 119, slots: 32}
  - &race_with_gaps {<<: *race_h100, engine: hybrid, copies_during_attention: true}
  - &race_h200 {<<: *race, gpus: [H200], ram_gb_per_s: 71, slots: 32}  # The engine of commit 206ad5f.
  - &cut {<<: *bf16, source: docs/reference/benchmarks.md, model: qwen3-30b-cut, gpus: [H100], cores: 14}
  - &paged {<<: *cut, ram_gb_per_s: 137, slots: 32}
  - &freetoken {<<: *cut, source: benchmarks/peers/README.md, ram_gb_per_s: 106, slots: 32}
  # The RAM's rate of these two machines is the middle of a range from other runs: 28 to 42, and 29 to 60.
  - &granite {source: benchmarks/granite/README.md, model: granite-3.1-1b, gpus: [], cores: 2, assumed: [ram_gb_per_s]}
  - &epyc {<<: *granite, ram_gb_per_s: 35}
  - &zen5 {<<: *granite, ram_gb_per_s: 45}
  - &spark
    source: https://github.com/ggml-org/llama.cpp/blob/70dde08eba/benches/dgx-spark/dgx-spark.md
    engine: llama.cpp
    gpus: [GB10]
    vram_layers: all
    context: 0
  - &dai
    source: https://github.com/XiongjieDai/GPU-Benchmarks-on-LLM-Inference/blob/00dd2bdeb2/README.md
    engine: llama.cpp
    vram_layers: all
    context: 0
  - &qwen
    source: https://github.com/QwenLM/Qwen2.5/blob/ac7272455d/docs/source/getting_started/speed_benchmark.md
    engine: sglang
    gpus: [H20]
    vram_layers: all
    context: 1
  - &lmsys_spark
    source: https://github.com/lm-sys/lm-sys.github.io/blob/304936053e/blog/2025-10-13-nvidia-dgx-spark.md
    vram_layers: all
  - &ollama {<<: [*lmsys_spark, *mxfp4], engine: ollama, model: gpt-oss-20b, assumed: [dense_bits]}
  - &lmsys_gpt_oss
    source: https://github.com/lm-sys/lm-sys.github.io/blob/03d9c09220/blog/2025-08-27-gpt-oss.md
    engine: sglang
    model: gpt-oss-120b
    split: tp
    vram_layers: all
  - &two_pro_6000  # Server Editions without NVLink. The source gives milliseconds a token.
    <<: *bf16
    source: https://github.com/kubesimplify/website/blob/58de3d4a43/content/blog/running-a-single-llm-across-two-gpus-with-vllm.md
    engine: vllm
    model: qwen3-32b
    gpus: [RTX PRO 6000, RTX PRO 6000]
    vram_layers: all
    context: 1024
  - &lsglang  # Two EPYC 7642. The slots are those of the launch scripts, as in recipes/.
    source: https://github.com/guqiong96/Lsglang/blob/0240d6e510/README.md
    engine: lsglang
    gpus: [RTX 3090, RTX 3090]
    split: tp
    nominal_ram_gb_per_s: 409.6
    cores: 96
    expert_bits: 4.25
    dense_bits: 8
    head_bits: 16
  - &ktransformers  # Xeon Gold 6454S. The model is DeepSeek-V3, whose shapes R1 has.
    <<: *q4_k_m
    source: https://github.com/kvcache-ai/ktransformers/blob/034a116365/doc/en/DeepseekR1_V3_tutorial.md
    engine: ktransformers
    model: deepseek-r1
    gpus: [RTX 4090]
    context: 500
  - &kai  # A fork of FreeToken, under WSL2. The source counts the slots of all layers together.
    source: https://github.com/yuuki-net/FreeToken-Kai/blob/0539ea6bbf/docs/kai.md
    engine: freetoken
  - &kai_3060 {<<: *kai, model: ornith-1.5-35b, expert_bits: 4.5, dense_bits: 8, assumed: [dense_bits],
               gpus: [RTX 3060], ram_gb_per_s: 51.8, cores: 7}
  - &rtx_5080  # Ryzen 9950X.
    source: https://reddit.sentinel-team.org/posts/1rei65v/snapshots/2026-02-25T19%3A22%3A50.330313Z
    engine: llama.cpp
    model: qwen3.5-35b
    gpus: [RTX 5080]
    nominal_ram_gb_per_s: 76.8
    cores: 16
  - &xeon_6138  # Two sockets under Windows, of which the 20 threads may have used one.
    <<: *q8_0
    source: https://github.com/ikawrakow/ik_llama.cpp/discussions/385
    engine: ik_llama.cpp
    gpus: []
    nominal_ram_gb_per_s: 256
    cores: 20
    context: 0
  - &ryzens {<<: *q8_0, source: "https://github.com/ggml-org/llama.cpp/issues/4716", engine: llama.cpp,
             model: mixtral-8x7b, gpus: [], nominal_ram_gb_per_s: 57.6}

rows:
  # Our runs, with experts in RAM. llama.cpp's figure is the better of whole layers and its expert cache.
  - {<<: *race_with_gaps, hit_rate: 0.25, tokens_per_s: 108}
  - {<<: *race_with_gaps, hit_rate: 0.69, tokens_per_s: 142}
  - {<<: *race_with_gaps, hit_rate: 0.84, tokens_per_s: 180}
  - {<<: *race_with_gaps, hit_rate: 0.72, tokens_per_s: 198}  # Real routing, with the look-ahead.
  - {<<: *race_with_gaps, cores: 6, hit_rate: 0.25, tokens_per_s: 84}
  - {<<: *race_with_gaps, cores: 6, hit_rate: 0.69, tokens_per_s: 124}
  - {<<: *race_with_gaps, cores: 6, hit_rate: 0.84, tokens_per_s: 162}
  - {<<: *race_h100, engine: llama.cpp, hit_rate: 0.25, tokens_per_s: 61}
  - {<<: *race_h100, engine: llama.cpp, hit_rate: 0.69, tokens_per_s: 77}
  - {<<: *race_h100, engine: llama.cpp, hit_rate: 0.84, tokens_per_s: 87}
  - {<<: *race_h200, engine: hybrid, hit_rate: 0.25, tokens_per_s: 64}
  - {<<: *race_h200, engine: hybrid, hit_rate: 0.70, tokens_per_s: 89}
  - {<<: *race_h200, engine: hybrid, hit_rate: 0.85, tokens_per_s: 124}
  - {<<: *race_h200, engine: llama.cpp, hit_rate: 0.25, tokens_per_s: 42}
  - {<<: *race_h200, engine: llama.cpp, hit_rate: 0.70, tokens_per_s: 73}
  - {<<: *race_h200, engine: llama.cpp, hit_rate: 0.85, tokens_per_s: 100}
  - {<<: *freetoken, engine: hybrid, hit_rate: 0.49, tokens_per_s: 143}
  - {<<: *freetoken, engine: hybrid, hit_rate: 0.69, tokens_per_s: 186}
  - {<<: *freetoken, engine: hybrid, hit_rate: 0.84, tokens_per_s: 216}
  - {<<: *freetoken, engine: freetoken, hit_rate: 0.49, tokens_per_s: 124}
  - {<<: *freetoken, engine: freetoken, hit_rate: 0.69, tokens_per_s: 153}
  - {<<: *freetoken, engine: freetoken, hit_rate: 0.84, tokens_per_s: 207}
  # The source gives these four rates as multiples of paged experts' rates. The last is the mean of three.
  - {<<: *paged, engine: hybrid, hit_rate: 0.49, tokens_per_s: 174}
  - {<<: *paged, engine: hybrid, hit_rate: 0.69, tokens_per_s: 214}
  - {<<: *paged, engine: hybrid, hit_rate: 0.84, tokens_per_s: 281}
  - {<<: *cut, engine: sglang, vram_layers: all, tokens_per_s: 622}
  # Our runs, all in VRAM.
  - {<<: *race, engine: hybrid, gpus: [H200], vram_layers: all, tokens_per_s: 285}
  - {<<: *race, engine: llama.cpp, gpus: [H200], vram_layers: all, tokens_per_s: 294}
  # Our runs, without a GPU.
  - {<<: [*epyc, *bf16], engine: hybrid, tokens_per_s: 22.6}
  - {<<: [*epyc, *bf16], engine: llama.cpp, tokens_per_s: 20.5}
  - {<<: *epyc, engine: hybrid, expert_bits: 4.5, dense_bits: 4.5, tokens_per_s: 51.1}
  - {<<: [*epyc, *q4_0], engine: llama.cpp, tokens_per_s: 51.1}
  - {<<: [*zen5, *bf16], engine: hybrid, tokens_per_s: 34.5}
  - {<<: [*zen5, *bf16], engine: llama.cpp, tokens_per_s: 32.1}
  - {<<: *zen5, engine: hybrid, expert_bits: 4.5, dense_bits: 4.5, tokens_per_s: 59.4}
  - {<<: [*zen5, *q4_0], engine: llama.cpp, tokens_per_s: 61.5}

  # Published runs, all in VRAM, on llama.cpp and Ollama.
  - {<<: [*spark, *mxfp4_gguf], model: gpt-oss-20b, tokens_per_s: 83.43}
  - {<<: [*spark, *mxfp4_gguf], model: gpt-oss-120b, tokens_per_s: 58.72}
  - {<<: [*spark, *q8_0], model: qwen3-30b, tokens_per_s: 61.06}  # Qwen3-Coder, which has the same shapes.
  - {<<: [*spark, *q8_0], model: glm-4.7-flash, tokens_per_s: 48.68}
  - {<<: [*spark, *mxfp4_gguf], model: gpt-oss-120b, context: 32768, tokens_per_s: 42.76}
  - {<<: [*spark, *q8_0], model: qwen3-30b, context: 32768, tokens_per_s: 30.21}
  - {<<: [*dai, *q4_k_m], model: llama-8b, gpus: [RTX 3070], tokens_per_s: 72.79}
  - {<<: [*dai, *q4_k_m], model: llama-8b, gpus: [RTX 3080], tokens_per_s: 109.57}
  - {<<: [*dai, *q4_k_m], model: llama-8b, gpus: [RTX 4070 Ti], tokens_per_s: 83.50}
  - {<<: [*dai, *q4_k_m], model: llama-8b, gpus: [RTX 3090], tokens_per_s: 115.42}
  - {<<: [*dai, *q4_k_m], model: llama-8b, gpus: [RTX 4090], tokens_per_s: 130.58}
  - {<<: [*dai, *bf16], model: llama-8b, gpus: [RTX 4080], tokens_per_s: 40.58}
  - {<<: [*dai, *bf16], model: llama-8b, gpus: [RTX 3090], tokens_per_s: 47.40}
  - {<<: [*dai, *bf16], model: llama-8b, gpus: [RTX 4090], tokens_per_s: 54.84}
  - {<<: [*dai, *q4_k_m], model: llama-70b, gpus: [RTX 3090, RTX 3090], split: layers, tokens_per_s: 16.57}
  - {<<: [*dai, *q4_k_m], model: llama-70b, gpus: [RTX 4090, RTX 4090], split: layers, tokens_per_s: 19.22}
  - {<<: *ollama, gpus: [GB10], tokens_per_s: 49.7}
  - {<<: *ollama, gpus: [RTX 5090], tokens_per_s: 205}
  - {<<: *ollama, gpus: [RTX PRO 6000], tokens_per_s: 215}
  # Published runs, all in VRAM, on SGLang and vLLM.
  - {<<: [*lmsys_spark, *fp8], engine: sglang, model: llama-8b, gpus: [GB10], tokens_per_s: 20.5}
  - {<<: [*lmsys_spark, *fp8], engine: sglang, model: llama-70b, gpus: [GB10], tokens_per_s: 2.7}
  - {<<: [*qwen, *bf16], model: qwen3-8b, tokens_per_s: 81.73}
  - {<<: [*qwen, *fp8], model: qwen3-8b, tokens_per_s: 150.25}
  - {<<: [*qwen, *int4], model: qwen3-8b, tokens_per_s: 144.11}
  - {<<: [*qwen, *bf16], model: qwen3-32b, tokens_per_s: 20.72}
  - {<<: [*qwen, *bf16], model: qwen3-30b, tokens_per_s: 137.18}
  - {<<: [*qwen, *fp8], model: qwen3-30b, tokens_per_s: 155.55}
  - {<<: [*qwen, *fp8], model: qwen3-235b, gpus: [H20, H20, H20, H20], split: tp, tokens_per_s: 71.65}
  - {<<: [*qwen, *bf16], model: qwen3-235b, gpus: [H20, H20, H20, H20, H20, H20, H20, H20], split: tp,
     tokens_per_s: 74.50}
  - {<<: [*lmsys_gpt_oss, *mxfp4], gpus: &eight_h100 [H100, H100, H100, H100, H100, H100, H100, H100],
     tokens_per_s: 318.53}
  - {<<: [*lmsys_gpt_oss, *bf16], gpus: *eight_h100, tokens_per_s: 293.12}
  - {<<: [*lmsys_gpt_oss, *mxfp4], gpus: [B200, B200, B200, B200], tokens_per_s: 416.02}
  - {<<: *two_pro_6000, split: tp, tokens_per_s: 37.9}
  - {<<: *two_pro_6000, split: layers, tokens_per_s: 21.3}
  - {<<: *int4, source: "https://github.com/tenstorrent/tt-inference-server/issues/356", engine: vllm,
     model: deepseek-r1, gpus: *eight_h100, split: tp, vram_layers: all, context: 128, tokens_per_s: 62.11}
  - {<<: *int4, source: "https://github.com/noonghunna/club-3090/issues/851", engine: vllm, model: qwen3.6-35b,
     gpus: [RTX 5090, RTX 5090], split: tp, vram_layers: all, assumed: [dense_bits], tokens_per_s: 252.0}
  - {<<: *fp8, source: "https://github.com/noonghunna/club-3090/issues/697", engine: vllm, model: qwen3-4b,
     gpus: [RTX 4090], vram_layers: all, tokens_per_s: 138}
  - {source: "https://github.com/christopherowen/spark-vllm-mxfp4-docker/blob/196692bbae/README.md", engine: vllm,
     model: gpt-oss-120b, expert_bits: 4.25, dense_bits: 4.25, gpus: [GB10], vram_layers: all, context: 512,
     tokens_per_s: 60.07}
  # Published runs, with whole layers of experts in RAM.
  - {<<: [*rtx_5080, *q8_0], tokens_per_s: 35.7}
  - {<<: [*rtx_5080, *q4_k_m], tokens_per_s: 51.0}
  - {<<: [*rtx_5080, *q4_k_m], vram_layers: 16, tokens_per_s: 69.6}
  - <<: *mxfp4_gguf
    source: https://github.com/carteakey/carteakey.dev/blob/00fb659848/src/posts/2025-09-21-optimizing-gpt-oss-120b-local-inference.md
    engine: llama.cpp
    model: gpt-oss-120b
    gpus: [RTX 4070]
    nominal_ram_gb_per_s: 96
    cores: 10
    vram_layers: 5
    tokens_per_s: 28.0
  # The source calls this RAM's rate measured, but it equals the nominal rate of four channels of DDR4-3200.
  - {<<: *q4_k_m, source: "https://github.com/AlexsJones/llmfit/pull/755", engine: llama.cpp, model: qwen3-30b,
     gpus: [RTX 2080], nominal_ram_gb_per_s: 102, cores: 10, vram_layers: 12, tokens_per_s: 36.7}
  - {<<: *ktransformers, nominal_ram_gb_per_s: 307.2, cores: 32, tokens_per_s: 8.73}
  - {<<: *ktransformers, nominal_ram_gb_per_s: 614.4, cores: 64, tokens_per_s: 12.208}
  # Published runs, with slots.
  - {<<: *lsglang, model: deepseek-v4.1-flash, slots: 12, tokens_per_s: 27}
  - {<<: *lsglang, model: deepseek-v4.1-flash, gpus: [RTX 5060 Ti, RTX 5060 Ti], slots: 12, tokens_per_s: 22}
  - {<<: *lsglang, model: deepseek-v4.1-flash, gpus: [RTX 3090, RTX 3090, RTX 5060 Ti, RTX 5060 Ti], slots: 16,
     tokens_per_s: 19}
  - {<<: *lsglang, model: deepseek-v4-flash, slots: 32, tokens_per_s: 28}
  - {<<: *lsglang, model: qwen3.6-35b, expert_bits: 4.5, head_bits: 4.5, vram_layers: 4, slots: 128, tokens_per_s: 161}
  - {<<: *kai_3060, slots: 74, tokens_per_s: 43.5}  # The middle of 41 to 46.
  - {<<: *kai_3060, slots: 17, context: 8185, tokens_per_s: 39.2}
  # The middle of 40 to 44. Every miss crosses PCIe, and the second card has four lanes.
  - {<<: *kai_3060, gpus: [RTX 3060, RTX 3060], split: layers, slots: 192, tokens_per_s: 42}
  - {<<: [*kai, *mxfp4], model: gpt-oss-20b, gpus: [RTX 2060], ram_gb_per_s: 54.3, cores: 16, slots: 1, context: 1845,
     tokens_per_s: 16.1}
  # Published runs, without a GPU.
  - {<<: *ryzens, cores: 12, tokens_per_s: 3.58}
  - {<<: *ryzens, cores: 16, tokens_per_s: 3.37}
  - {<<: *xeon_6138, model: qwen3-235b, tokens_per_s: 2.41}
  - {<<: *xeon_6138, model: qwen3-30b, tokens_per_s: 12.90}
  - {<<: *q4_k_m, source: "https://github.com/ikawrakow/ik_llama.cpp/discussions/223", engine: ik_llama.cpp,
     model: deepseek-r1, gpus: [], nominal_ram_gb_per_s: 200, cores: 24, tokens_per_s: 4.82}
