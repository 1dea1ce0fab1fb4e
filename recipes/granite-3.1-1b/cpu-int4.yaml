schema: 1
description: Granite 3.1 1B with no GPU, its experts quantised to INT4 as they load
extends: cpu.yaml
pins:
  - env: {LSG_QUANTIZE: int4}
    why: Measured decode time a token is 33.2% lower with it.
    evidence: granite-3.1-1b-lsg-quantize-int4
