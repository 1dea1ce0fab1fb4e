schema: 1
description: GLM-5.2 NVFP4 on one GB300 node, tuned for one client at a time
source: sgl-project/sglang, the GLM-5.2 cookbook pull request on cutedsl, November 2026
status: reported
engine: sglang@nightly-dev-20261026-8252e3af
image: lmsysorg/sglang:nightly-dev-20261026-8252e3af
model: glm-5.2-nvfp4
hardware: 4xgb300
workload: {concurrency: 1, purpose: serving}
env:
  NCCL_CUMEM_ENABLE: 1
  NCCL_MNNVL_ENABLE: 1
  SGLANG_TIMEOUT_KEEP_ALIVE: 900
  TORCH_DISTRIBUTED_DEFAULT_TIMEOUT: 1800
args:
  served-model-name: nvidia/GLM-5.2-NVFP4
  host: 127.0.0.1
  port: 30000
  trust-remote-code: true
  tensor-parallel-size: 4
  expert-parallel-size: 1
  kv-cache-dtype: fp8_e4m3
  bf16-gemm-backend: cutedsl
  chunked-prefill-size: 8192
  max-prefill-tokens: 8192
  context-length: 1048576
  mem-fraction-static: 0.83
  max-running-requests: 8
  cuda-graph-max-bs-decode: 8
  speculative-algorithm: EAGLE
  speculative-num-steps: 4
  speculative-eagle-topk: 1
  speculative-num-draft-tokens: 5
  enable-hierarchical-cache: true
  hicache-size: 100
  hicache-write-policy: write_back
  hicache-io-backend: direct
  hicache-mem-layout: page_first_direct
  tool-call-parser: glm47
  reasoning-parser: glm45
  weight-loader-prefetch-checkpoints: true
  model-loader-extra-config: {enable_multithread_load: true}
  watchdog-timeout: 1800
  enable-metrics: true
  enable-cache-report: true
pins:
  - args: {flashinfer-allreduce-fusion-backend: cutedsl}
    why: Decode takes 3.4% less time a token than with the default fusion, at one client only.
    evidence: glm52-cutedsl
differences:
  env.SGLANG_SIMULATE_ACC_LEN: &simulated It fakes draft acceptance, so only the `bench` variant sets it.
  env.SGLANG_SIMULATE_ACC_METHOD: *simulated
  env.SGLANG_SIMULATE_ACC_TOKEN_MODE: *simulated
variants:
  bench:
    description: The measured cutedsl arm. Draft acceptance is simulated, so the text it returns is not the model's.
    workload: {purpose: benchmark}
    env:
      SGLANG_SIMULATE_ACC_LEN: 3.33
      SGLANG_SIMULATE_ACC_METHOD: match-expected
      SGLANG_SIMULATE_ACC_TOKEN_MODE: real-draft-token
