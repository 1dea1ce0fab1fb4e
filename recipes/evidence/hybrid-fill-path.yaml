schema: 1
source: lsgctl ab
date: "2026-12-25"
method: A fresh server an arm, in the order warm-up, A, B, A, 1 round(s); 24 requests of 32 random tokens in and 96 out, temperature 1, seed 0. A has env.LK_POOL_NO_STAGE not set.
setting:
  env:
    LK_POOL_NO_STAGE: 0
scope:
  model: qwen3-30b-a3b-random-12-layers
  gpu: H200
  cpu: Intel(R) Xeon(R) Processor
  cores: 16
  engine: hybrid@1.0.1
  tp: 1
  nodes: 1
  concurrency: 1
verdict: worse
results:  # change, interval (95%) and noise are percentages of A
  - {metric: "decode time a token, ms", baseline: 3.243, candidate: 5.652, change: 68.45, interval: [59.83, 85.91], noise: -9.73, samples: 24}
  - {metric: "TTFT p50, ms", baseline: 56.083, candidate: 62.154, change: 10.83, interval: [6.77, 17.32], noise: -8.93, samples: 24}
  - {metric: "TTFT p90, ms", baseline: 62.144, candidate: 67.462, change: 8.56, interval: [2.26, 12.05], noise: -10.66, samples: 24}
  - {metric: "TTFT p99, ms", baseline: 76.961, candidate: 68.443, change: -11.07, interval: [-21.72, 7.78], noise: -27.75, samples: 24}
  - {metric: "throughput, tok/s", baseline: 261.703, candidate: 161.1, change: -38.44, interval: [-40.78, -36.14], noise: 12.21, samples: 24}
caveats:
  - Twelve layers of random weights with 32 slots each, whose routing is not a real model's.
  - Staged fills are slower here, so the pool also hit less often, 71% against 91%.
