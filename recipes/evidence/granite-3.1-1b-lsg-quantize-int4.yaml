schema: 1
source: lsgctl ab on granite-3.1-1b/cpu
date: "2026-12-30"
method: A fresh server for each arm, in the order warm-up, A, B, A, 2 round(s); 24 requests of 16 random tokens in and 32 out, greedy, seed 0. A has env.LSG_QUANTIZE not set.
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
  - {metric: "decode time a token, ms", baseline: 32.551, candidate: 22.269, change: -33.15, interval: [-34.8, -30.47], noise: -8.29, samples: 24}
  - {metric: "TTFT p50, ms", baseline: 161.052, candidate: 122.995, change: -23.63, interval: [-25.49, -21.26], noise: 1.22, samples: 24}
  - {metric: "TTFT p90, ms", baseline: 185.952, candidate: 137.376, change: -26.12, interval: [-28.5, -22.13], noise: -4.91, samples: 24}
  - {metric: "TTFT p99, ms", baseline: 204.75, candidate: 145.559, change: -28.91, interval: [-31.89, -22.12], noise: -10.51, samples: 24}
  - {metric: "throughput, tok/s", baseline: 27.451, candidate: 40.547, change: 47.71, interval: [44.55, 50.93], noise: 7.48, samples: 24}
caveats: [INT4 changes the answers; no greedy output stayed the same.]
