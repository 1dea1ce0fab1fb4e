schema: 1
description: GLM-5.2 FP8 on four H200 nodes, two for prefill and two for decode
source: SemiAnalysisAI/InferenceX:benchmarks/multi_node/srt-slurm-recipes/sglang/glm5.2/agentic/disagg-h200-2p2d-pcp8-tp8-dp8-mtp.yaml@843c625
status: untested
notes: Upstream ran these servers behind Dynamo. Behind SGLang's router, as here, they have not been run.
engine: sglang@0.5.16
image: lmsysorg/sglang:v0.5.16-cu130
model: glm-5.2-fp8
hardware: 8xh200
extends: ../_eagle.yaml
env:
  SGLANG_DISAGGREGATION_WAITING_TIMEOUT: 900
  SGLANG_MOONCAKE_CUSTOM_MEM_POOL: "True"
  SGLANG_OPT_USE_TOPK_V2: 1
  SGLANG_TIMEOUT_KEEP_ALIVE: 900
args:
  served-model-name: zai-org/GLM-5.2-FP8
  trust-remote-code: true
  tp-size: 8
  ep-size: 1
  disaggregation-transfer-backend: mooncake
  context-length: 1048576
  max-total-tokens: 1048576
  kv-cache-dtype: fp8_e4m3
  mem-fraction-static: 0.85
  speculative-num-steps: 3
  speculative-num-draft-tokens: 4
  reasoning-parser: glm45
  tool-call-parser: glm47
  stream-interval: 60
  enable-cache-report: true
  enable-metrics: true
  watchdog-timeout: 86400
roles:
  prefill:
    replicas: 2
    args:
      enable-prefill-cp: true
      attn-cp-size: 8
      cp-strategy: interleave
      enable-dsa-cache-layer-split: true
      chunked-prefill-size: 32768
      max-running-requests: 32
  decode:
    replicas: 2
    args:
      dp-size: 8
      enable-dp-attention: true
      dsa-decode-backend: flashmla_kv
      disable-radix-cache: true
      page-size: 64
      max-running-requests: 200
differences:
  args.host: &at-launch The launcher gives each server its address.
  args.port: *at-launch
  env.HF_HOME: &harness It belongs to upstream's benchmark harness.
  env.HF_HUB_CACHE: *harness
  env.PIP_BREAK_SYSTEM_PACKAGES: *harness
  env.PYTHONUNBUFFERED: *harness
  env.SGLANG_SIMULATE_ACC_LEN: &simulated It fakes draft acceptance, which has no place in a serving recipe.
  env.SGLANG_SIMULATE_ACC_METHOD: *simulated
  env.SGLANG_SIMULATE_ACC_TOKEN_MODE: *simulated
