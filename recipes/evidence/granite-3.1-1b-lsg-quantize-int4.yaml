schema: 1
source: lsgctl ab on granite-3.1-1b/cpu-int4
date: "2026-12-25"
method: A fresh server an arm, in the order warm-up, A, B, A, 1 round(s); 16 requests of 16 random tokens in and 16 out, greedy, seed 0. A has env.LSG_QUANTIZE not set.
setting:
  env:
    LSG_QUANTIZE: int4
scope:
  model: granite-3.1-1b
  gpu: none
  cpu: AMD EPYC
  cores: 2
  engine: hybrid@0.5.23
  tp: 1
  nodes: 1
  concurrency: 1
verdict: better
results:  # change, interval (95%) and noise are percentages of A
  - {metric: "decode time a token, ms", baseline: 61.769, candidate: 46.265, change: -26.61, interval: [-28.55, -24.5], noise: 9.7, samples: 16}
  - {metric: "TTFT p50, ms", baseline: 431.625, candidate: 310.158, change: -28.14, interval: [-43.24, 0.11], noise: -9.5, samples: 16}
  - {metric: "TTFT p90, ms", baseline: 629.793, candidate: 465.745, change: -26.05, interval: [-39.25, -16.37], noise: -8.86, samples: 16}
  - {metric: "TTFT p99, ms", baseline: 746.304, candidate: 515.802, change: -30.89, interval: [-40.21, -19.02], noise: -18.56, samples: 16}
  - {metric: "throughput, tok/s", baseline: 11.077, candidate: 15.251, change: 37.69, interval: [29.31, 46.71], noise: -4.74, samples: 16}
caveats: [INT4 changes the answers; no greedy output stayed the same.]
