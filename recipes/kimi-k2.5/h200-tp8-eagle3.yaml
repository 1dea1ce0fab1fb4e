schema: 1
description: Kimi-K2.5 on one H200 node, with an EAGLE3 draft
source: guqiong96/Lsglang:docs/cookbook/autoregressive/Moonshotai/Kimi-K2.5.mdx@a7fee3c, a mirror of the SGLang cookbook
notes: The source names no release. 0.5.18 is that of the tree that it stands in.
model: {path: moonshotai/Kimi-K2.5}
hardware: 8xh200
extends: [../_cookbook.yaml, ../_eagle.yaml]
args:
  trust-remote-code: true
  tp-size: 8
  reasoning-parser: kimi_k2
  tool-call-parser: kimi_k2
  speculative-algorithm: EAGLE3
  speculative-draft-model-path: lightseekorg/kimi-k2.5-eagle3-mla
  speculative-num-steps: 3
  speculative-num-draft-tokens: 4
