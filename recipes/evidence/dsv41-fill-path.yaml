schema: 1
source: guqiong96/Lsglang release 1.7.2, commit 2eee88c
setting: {env: {LK_POOL_NO_STAGE: 0}}
scope: {model: deepseek-v4.1-flash-1017, gpu: RTX 3090, tp: 2, engine: "lsglang>=1.7.2"}
verdict: better
results:
  - {metric: median decode tok/s, baseline: 21.1, candidate: 26.0, samples: [284, 11]}
caveats:
  - The two sample counts were 284 and 11, and the source does not say which arm had which.
  - Before 1.7.2, when every fill was staged, the median was 27.0 tok/s.
  - >-
    DeepSeek-V4-Flash-0731 with DSPARK goes the other way: direct fills cut an admission from 1.1 ms to 0.13 ms,
    and its gather of 1669-2494 us to nothing.
