# Drafting with the checkpoint's own multi-token prediction head.
schema: 1
args:
  speculative-algorithm: NEXTN
  speculative-num-steps: 3
  speculative-eagle-topk: 1
  speculative-num-draft-tokens: 4
