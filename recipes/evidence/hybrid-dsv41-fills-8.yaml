schema: 1
source: lsgctl ab on rank
date: "2026-12-29"
method: A fresh server for each arm, in the order warm-up, A, B, A, 1 round(s); 16 requests of 4 random tokens in and 32 out, greedy, seed 0. A has env.LK_POOL_NO_STAGE 0.
setting:
  env:
    LK_POOL_NO_STAGE: 1
scope:
  model: deepseek-v4.1-random-rank
  gpu: H100
  cpu: Intel(R) Xeon(R) Processor
  cores: 16
  engine: hybrid@1.0.1
  tp: 1
  nodes: 1
  concurrency: 1
verdict: better
results:  # change, interval (95%) and noise are percentages of A
  - {metric: "decode time a token, ms", baseline: 26.644, candidate: 20.282, change: -23.81, interval: [-24.35, -23.64], noise: -1.93, samples: 16}
  - {metric: "TTFT p50, ms", baseline: 137.725, candidate: 124.002, change: -9.96, interval: [-10.69, -8.89], noise: -0.83, samples: 16}
  - {metric: "TTFT p90, ms", baseline: 139.691, candidate: 126.801, change: -9.23, interval: [-10.84, -8.38], noise: -0.63, samples: 16}
  - {metric: "TTFT p99, ms", baseline: 144.225, candidate: 128.435, change: -10.95, interval: [-11.63, -8.82], noise: -2.64, samples: 16}
  - {metric: "throughput, tok/s", baseline: 33.147, candidate: 42.501, change: 28.22, interval: [27.77, 28.68], noise: 1.61, samples: 16}
caveats:
  - One rank at V4.1's width with random weights, 12 slots and the route for SM86 forced. No 3090 ran, and the link was PCIe 5.
  - Every request replays the same synthetic routing, whose LRU hit rate is 35%.
  - 28 layers, with each expert in eight stripes on one NUMA node. The pool hit 22% with staged fills and 33% with direct ones.
  - Each server drew its own random experts, so the arms' outputs differ.
