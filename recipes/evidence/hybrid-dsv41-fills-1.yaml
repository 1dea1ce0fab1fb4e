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
  - {metric: "decode time a token, ms", baseline: 18.976, candidate: 16.329, change: -14.62, interval: [-15.64, -14.19], noise: 1.56, samples: 16}
  - {metric: "TTFT p50, ms", baseline: 141.932, candidate: 129.747, change: -8.59, interval: [-11.14, -6.6], noise: 2.49, samples: 16}
  - {metric: "TTFT p90, ms", baseline: 145.058, candidate: 133.197, change: -8.18, interval: [-10.01, -7.31], noise: 0.61, samples: 16}
  - {metric: "TTFT p99, ms", baseline: 147.398, candidate: 134.513, change: -8.74, interval: [-10.79, -7.67], noise: 1.42, samples: 16}
  - {metric: "throughput, tok/s", baseline: 43.741, candidate: 50.761, change: 16.05, interval: [15.14, 16.97], noise: -1.87, samples: 16}
caveats:
  - One rank at V4.1's width with random weights, 12 slots and the route for SM86 forced. No 3090 ran, and the link was PCIe 5.
  - Every request replays the same synthetic routing, whose LRU hit rate is 35%.
  - 29 layers, with each expert in one piece. The pool hit 20% with staged fills and 26% with direct ones.
  - Each server drew its own random experts, so the arms' outputs differ.
