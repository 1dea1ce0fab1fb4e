# Advice on settings that the catalogs cannot give: removed ones, new ones, and those of other servers.
schema: 1

# Settings that SGLang has removed, with what to use instead. An earlier catalog that has the name tells since when.
removed:
  args.cuda-graph-tc-compiler: {advice: drop it}
  args.piecewise-cuda-graph-compiler: {advice: drop it}
  args.enforce-piecewise-cuda-graph: {advice: see --cuda-graph-backend-prefill}
  args.enable-piecewise-cuda-graph: {advice: see --cuda-graph-backend-prefill}
  args.keep-mm-feature-on-device: {advice: see --mm-feature-transport}
  args.elastic-ep-rejoin: {advice: see --elastic-ep-join-mode}
  args.smg-grpc-mode: {advice: "drop it to serve HTTP, or see --grpc-port"}
  args.disable-flashinfer: {replaced_by: {args.attention-backend: triton}}
  args.disable-flashinfer-sampling: {replaced_by: {args.sampling-backend: pytorch}}
  args.enable-flashinfer-mla: {replaced_by: {args.attention-backend: flashinfer}}
  args.enable-flashmla: {replaced_by: {args.attention-backend: flashmla}}
  args.enable-deepep-moe: {replaced_by: {args.moe-a2a-backend: deepep}}
  args.enable-ep-moe: {advice: set --ep-size to the TP size}
  args.enable-flashinfer-cutlass-moe: {replaced_by: {args.moe-runner-backend: flashinfer_cutlass}}
  args.enable-flashinfer-trtllm-moe: {replaced_by: {args.moe-runner-backend: flashinfer_trtllm}}
  args.enable-triton-kernel-moe: {replaced_by: {args.moe-runner-backend: triton_kernel}}
  args.enable-overlap-schedule: {advice: "drop it: it is the default"}
  args.max-micro-batch-size: {renamed_to: [args.pp-max-micro-batch-size]}
  env.SGLANG_ENABLE_SPEC_V2: {}

# For a setting that a release added: the value that makes the engine behave as it did before.
earlier_behaviour:
  env.LK_POOL_NO_STAGE: "0"

# Settings of other servers that get pasted into SGLang's command line, with what to use instead.
other_servers:
  vLLM:
    prefixes: [env.VLLM_]
    settings:
      args.async-scheduling: overlapped scheduling is the default
      args.block-size: use --page-size
      args.compilation-config: see --cuda-graph-config
      args.disable-log-requests: requests are logged only with --log-requests
      args.disable-log-stats: see --decode-log-interval
      args.distributed-executor-backend: drop it
      args.enable-auto-tool-choice: --tool-call-parser is enough
      args.enable-chunked-prefill: it is the default; see --chunked-prefill-size
      args.enable-expert-parallel: use --ep-size
      args.enable-prefix-caching: the radix cache is on by default
      args.enable-prompt-tokens-details: use --enable-cache-report
      args.enable-reasoning: --reasoning-parser is enough
      args.enable-sleep-mode: see --enable-memory-saver
      args.enforce-eager: use --disable-decode-cuda-graph and --disable-prefill-cuda-graph
      args.generation-config: see --sampling-defaults
      args.gpu-memory-utilization: use --mem-fraction-static
      args.guided-decoding-backend: use --grammar-backend
      args.hf-overrides: use --json-model-override-args
      args.kv-transfer-config: see --disaggregation-mode
      args.limit-mm-per-prompt: use --limit-mm-data-per-request
      args.lora-modules: use --lora-paths
      args.max-model-len: use --context-length
      args.max-num-batched-tokens: use --chunked-prefill-size
      args.max-num-seqs: use --max-running-requests
      args.no-enable-prefix-caching: use --disable-radix-cache
      args.num-speculative-tokens: use --speculative-num-draft-tokens
      args.rope-scaling: use --json-model-override-args
      args.seed: use --random-seed
      args.speculative-config: use --speculative-algorithm and its flags
      args.swap-space: see --enable-hierarchical-cache
      args.uvicorn-log-level: use --log-level-http
      env.VLLM_ATTENTION_BACKEND: use --attention-backend
      env.VLLM_ALLOW_LONG_MAX_MODEL_LEN: use SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN
      env.VLLM_USE_MODELSCOPE: use SGLANG_USE_MODELSCOPE
  llama.cpp:
    prefixes: [env.LLAMA_ARG_, env.GGML_]
    settings:
      args.cpu-moe: the bundled engine (hybrid) keeps experts on the CPU
      args.ctx-size: use --context-length
      args.flash-attn: see --attention-backend
      args.n-cpu-moe: the bundled engine (hybrid) keeps experts on the CPU
      args.n-gpu-layers: see LK_GPU_RESIDENT_MOE_LAYERS on the bundled engine
      args.threads: use LK_THREADS on the bundled engine
  Text Generation Inference:
    settings:
      args.max-batch-prefill-tokens: use --max-prefill-tokens
      args.max-concurrent-requests: use --max-running-requests
      args.max-input-tokens: use --context-length
      args.model-id: set model.path
      args.num-shard: use --tp-size
  Ollama:
    prefixes: [env.OLLAMA_]
    settings: {}
