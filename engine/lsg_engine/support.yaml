# What the bundled engine runs, and what it leaves free. The engine reads this as it starts, and lsgctl reads it to say
# the same before any weights load.
schema: 1

# The releases of SGLang that the tests run the engine on. On another, it checks its seams as it starts.
releases: ["0.5.23", "1.0.1"]

# DeepSeek-V4 and V4.1 on a card below SM90: see lsg_ampere.
ampere_route:
  since: "1.0.1"
  # SGLang's own ways round its kernels for later cards. A variable that the user has set keeps its value.
  env:
    SGLANG_FP8_PAGED_MQA_LOGITS_TORCH: "1"
    SGLANG_OPT_DEEPGEMM_HC_PRENORM: "0"
    SGLANG_OPT_FP8_WO_A_GEMM: "0"
    SGLANG_OPT_USE_TILELANG_MHC_PRE: "0"
    SGLANG_OPT_USE_TOPK_V2: "0"

# Each of these flags has its own plans for the experts, or runs two layers at once. `only` is the one value that the
# engine can run with, and `not` lists the values that it cannot. `example` is a refused value, for lsgctl's
# tests and docs; a switch needs none.
refused_flags:
  moe-a2a-backend: {only: none, example: deepep}
  moe-runner-backend: {not: [triton_kernel]}
  enable-eplb: {only: false}
  enable-paged-experts: {only: false}
  enable-two-batch-overlap: {only: false}
  enable-torch-compile: {only: false}
  kt-weight-path: {only: null, example: /models/experts}
  cpu-offload-gb: {only: 0, example: 4}
  dwdp-size: {only: 1, example: 2}

checkpoints:
  # By SGLang's name for a quantisation, the reader of adapter/quantization.py that takes its experts.
  methods:
    fp8: fp8
    w8a8_fp8: w8a8_fp8
    mxfp4: mxfp4
    modelopt_fp8: modelopt_fp8
    modelopt_fp4: modelopt_fp4
    modelopt_mixed: modelopt_mixed
    awq: awq
    awq_marlin: awq
    compressed_tensors: compressed_tensors
  awq_bits: 4
  # The `weights` of a compressed-tensors group must be symmetric, and match one of these.
  compressed_tensors:
    actorder: [null, static, weight]
    schemes:
      - {format: fp8, type: float, num_bits: 8, strategy: [tensor, channel, block]}
      - {format: nvfp4, type: float, num_bits: 4, strategy: [tensor_group], group_size: 16}
      - {format: int4, type: int, num_bits: 4, strategy: [group, channel]}
  # By SGLang's name for an activation, the names that a config.json gives it.
  activations:
    silu: [silu, swish, swiglu, swigluoai]
    gelu: [gelu]
    gelu_tanh: [gelu_tanh, gelu_pytorch_tanh, gelu_new]
  # Options of SGLang's MoE layer that the engine lacks, each with the model types that are known to set it.
  refused_options:
    apply_router_weight_on_input: [llama4, llama4_text]
    no_combine: []
    no_combine_rows: []
    gemm1_beta: []

# With LK_POOL_SLOTS=auto, what SGLang gets where the server's flags do not say. The slots take the rest.
auto_slots:
  # Without --mem-fraction-static, the VRAM left for CUDA graphs and activations: a fixed part, and a part for each
  # token of --chunked-prefill-size. Latent attention unpacks a prompt's keys, so it keeps SGLang's own allowance.
  margin_mib: 1536
  margin_mib_per_token: 0.5
  latent_margin_mib_per_token: 1.5
  # Without --max-total-tokens, the KV cache holds one context, and its sliding-window part this many chunks at least.
  window_chunks: 2
  # Without --max-running-requests, linear attention keeps states for this many requests.
  requests: 4
