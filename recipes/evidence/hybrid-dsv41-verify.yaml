schema: 1
source: lsgctl ab on rank:dspark
date: "2026-12-29"
method: A fresh server for each arm, in the order warm-up, A, B, A, 1 round(s); 16 requests of 4 random tokens in and 32 out, greedy, seed 0. A has env.LK_VERIFY_RESIDENT not set.
setting:
  env:
    LK_VERIFY_RESIDENT: 0
scope:
  model: deepseek-v4.1-random-rank
  gpu: H200
  cpu: Intel(R) Xeon(R) Processor
  cores: 16
  engine: hybrid@1.0.1
  tp: 1
  nodes: 1
  concurrency: 1
verdict: worse
results:  # change, interval (95%) and noise are percentages of A
  - {metric: "decode time a token, ms", baseline: 60.515, candidate: 68.182, change: 11.59, interval: [6.73, 13.95], noise: 4.15, samples: 16}
  - {metric: "TTFT p50, ms", baseline: 158.1, candidate: 157.15, change: -0.6, interval: [-36.16, 10.14], noise: -21.12, samples: 16}
  - {metric: "TTFT p90, ms", baseline: 254.314, candidate: 256.252, change: 0.76, interval: [-14.87, 5.03], noise: -4.45, samples: 16}
  - {metric: "TTFT p99, ms", baseline: 268.128, candidate: 271.751, change: 1.35, interval: [-4.75, 3.22], noise: -1.96, samples: 16}
  - {metric: "throughput, tok/s", baseline: 15.297, candidate: 14.021, change: -8.34, interval: [-10.19, -6.45], noise: -2.26, samples: 16}
caveats:
  - One rank at V4.1's width with random weights, 12 slots and the route for SM86 forced. No 3090 ran, and the link was PCIe 5.
  - Every request replays the same synthetic routing, whose LRU hit rate is 35%.
  - 29 layers in eight stripes, with staged fills. The random DSPARK draft gave 1.76 tokens a step in A and 1.75 in B.
  - The pool hit 13% in A and 5% in B.
