# Drafting a chain with the checkpoint's own head. A recipe sets the number of steps and tokens.
schema: 1
args:
  speculative-algorithm: EAGLE
  speculative-eagle-topk: 1
