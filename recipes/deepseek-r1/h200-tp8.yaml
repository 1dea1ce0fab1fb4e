schema: 1
description: DeepSeek-R1-0528 on one H200 node, for prompts of 8192 tokens from 16 clients
source: SemiAnalysisAI/InferenceX:benchmarks/single_node/fixed_seq_len/dsr1_fp8_h200.sh@843c625
status: reported
engine: sglang@0.5.12
image: lmsysorg/sglang:v0.5.12-cu130
model: {path: deepseek-ai/DeepSeek-R1-0528}
hardware: 8xh200
workload: {concurrency: 16}
env:
  TORCH_CUDA_ARCH_LIST: 9.0
args:
  trust-remote-code: true
  tensor-parallel-size: 8
  data-parallel-size: 1
  attention-backend: flashinfer
  disable-radix-cache: true
  max-running-requests: 256
  cuda-graph-max-bs: 256
  chunked-prefill-size: 32768
  max-prefill-tokens: 32768
  mem-fraction-static: 0.82
  stream-interval: 10
waive:
  deprecated-name: The borrowed catalog is of a later release. The launch ran on 0.5.12 with --cuda-graph-max-bs.
differences:
  args.host: Upstream listens on every address without an API key. The default is loopback.
  args.port: &harness It belongs to upstream's benchmark harness.
  args.decode-log-interval: *harness
  env.PYTHONNOUSERSITE: *harness
