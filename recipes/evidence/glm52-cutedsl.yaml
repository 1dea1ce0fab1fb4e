schema: 1
source: sgl-project/sglang, the GLM-5.2 cookbook pull request on cutedsl, November 2026
setting: {args: {flashinfer-allreduce-fusion-backend: cutedsl}}
scope: {model: glm-5.2-nvfp4, gpu: GB300, tp: 4, nodes: 1, concurrency: 1, engine: "sglang>=nightly-dev-20261024-5994c559"}
verdict: better
results:  # change, interval (95%) and noise are percentages of the default arm
  - {metric: "decode time a token, run 1", change: -3.45, interval: [-3.65, -3.18], noise: 0.04, samples: 148}
  - {metric: "decode time a token, run 2", change: -3.41, interval: [-3.59, -3.16], samples: 148}
  - {metric: "decode time a token, run 3", change: -3.47, interval: [-3.84, -2.99], samples: 106}
  - {metric: "TTFT p90, run 1", change: -3.94, interval: [-16.55, 4.43]}
  - {metric: "TTFT p90, run 2", change: -4.63, interval: [-16.22, -0.68]}
  - {metric: "TTFT p90, run 3", change: 2.49, interval: [-11.17, 67.82]}
  - {metric: "throughput, run 1", change: 1.45}
  - {metric: "throughput, run 2", change: 1.38}
  - {metric: "throughput, run 3", change: 2.3}
  - {metric: GPQA-Diamond, baseline: 0.9116, candidate: 0.9003}
caveats:
  - >-
    The workload was AgentX, a replay of coding-agent conversations with 95.5% of prompt tokens cached, and draft
    acceptance was simulated.
  - Run 2 and GPQA came from a newer source tree. Run 3 was shorter and skipped the warm-up.
  - >-
    GPQA moved by -1.14 points [-2.78, +0.51], which is not significant but leaves room for a loss of about a point.
    Its arms ran on different nodes, with 32 clients. Outputs differ from the default's in their bits.
  - >-
    The gain does not extend to more clients. By tokens a call, kernel time over mnnvl's is 0.86-0.89 at 4-12,
    1.05-1.13 at 16-20, 0.98-1.02 at 24-64 and 1.05-1.10 at 96-256; four requests of 5 draft tokens make 20.
  - >-
    It needs SGLang's change #45565, and was measured on nightly-dev-20261026-8252e3af.
    nightly-dev-20261024-5994c559 and releases 0.5.23 and 1.0.1 have the change but were not measured.
    nightly-dev-20261021-c1c287a4 lacks it, and on nightly-dev-20261016-a93f16f0 p50 TTFT rose 9.0%, for a cause
    that was not isolated.
  - >-
    At mem-fraction-static 0.83 the allocator holds about 8 GiB more a GPU, which leaves 0.45 GiB outside PyTorch.
    There were low-memory warnings and no failed request. No other fraction was tried.
