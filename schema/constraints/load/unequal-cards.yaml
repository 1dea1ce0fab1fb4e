# Ranks of one server on GPUs that differ.
schema: 1
rule: cannot-fit-memory
severity: error
checks:
  - if: >-
      tp_size > 1 and SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK and least_vram_share < 0.9 and not given &
      {'SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK', 'SGLANG_DISABLE_TP_MEMORY_INBALANCE_CHECK'}
    say: >-
      with --tp-size {tp_size}, SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK stops the start unless every card has 90% of the
      freest one's VRAM, and one has
      {100 * least_vram_share:.0f}%
    mend: set SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK=0, and every rank keeps within the smallest card
    engines: sglang>=0.5.7
    at: args.tp-size
    source: srt/distributed/bootstrap.py:_check_tp_memory_balance
    fails: later
    bad: {hardware: {gpu: [RTX 3090, RTX 3060]}, args: {tp-size: 2}}
    good: {env: {SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK: 0}}
  - if: tp_size > 1 and not SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK and least_vram_share < 0.9
    say: >-
      with --tp-size {tp_size}, SGLang stops unless every card has 90% of the freest one's VRAM, and one has
      {100 * least_vram_share:.0f}%
    mend: set SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK=1, and every rank keeps within the smallest card
    engines: sglang<0.5.7
    at: args.tp-size
    source: srt/model_executor/model_runner.py:init_torch_distributed
    fails: later
    bad: {hardware: {gpu: [RTX 3090, RTX 3060]}, args: {tp-size: 2}}
    good: {env: {SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK: 1}}
  - rule: backend-wrong-for-gpu
    if: has_mixed_gpus and len(families) > 1 and least_vram_share and SGLANG_ONE_VISIBLE_DEVICE_PER_PROCESS is False
    say: SGLang chooses much of every rank's code by the first card, and the {gpu} are of different generations
    mend: set SGLANG_ONE_VISIBLE_DEVICE_PER_PROCESS=1
    severity: warning
    except: lsglang
    at: hardware.gpu
    source: srt/utils/common.py:maybe_reindex_device_id
    bad: {hardware: {gpu: [RTX 5060 Ti, RTX 4060 Ti]}, args: {tp-size: 2}}
    good: {env: {SGLANG_ONE_VISIBLE_DEVICE_PER_PROCESS: 1}}
