# Speculative decoding with UNO, in which the model drafts for itself through a LoRA adapter.
schema: 1
rule: speculative-parameters
severity: error
checks:
  - if: spec == 'UNO' and device == 'cpu'
    say: --speculative-algorithm UNO does not work with --device cpu
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args: {speculative-algorithm: UNO, uno-lora-path: org/uno, speculative-num-draft-tokens: 8, device: cpu}
    good: {args: {device: null}}
  - if: spec == 'UNO' and tp_size > 1
    say: --speculative-algorithm UNO does not work with --tp-size {tp_size}
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args: {speculative-algorithm: UNO, uno-lora-path: org/uno, speculative-num-draft-tokens: 8, tp-size: 2}
    good: {args: {tp-size: null}}
  - if: spec == 'UNO' and uses_lora
    say: --speculative-algorithm UNO does not work with LoRA (--enable-lora or --lora-paths)
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args: {speculative-algorithm: UNO, uno-lora-path: org/uno, speculative-num-draft-tokens: 8, lora-paths: [a=org/a]}
    good: {args: {lora-paths: null}}
  - if: spec == 'UNO' and enable_deterministic_inference
    say: --speculative-algorithm UNO does not work with --enable-deterministic-inference
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, speculative-num-draft-tokens: 8,
         enable-deterministic-inference: true}
    good: {args: {enable-deterministic-inference: null}}
  - if: spec == 'UNO' and enable_strict_thinking
    say: --speculative-algorithm UNO does not work with --enable-strict-thinking
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, speculative-num-draft-tokens: 8,
         enable-strict-thinking: true}
    good: {args: {enable-strict-thinking: null}}
  - if: spec == 'UNO' and speculative_draft_model_path
    say: --speculative-algorithm UNO drafts with the model itself, so it does not take --speculative-draft-model-path
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, speculative-num-draft-tokens: 8,
         speculative-draft-model-path: org/draft}
    good: {args: {speculative-draft-model-path: null}}
  - if: spec == 'UNO' and not uno_lora_path
    say: --speculative-algorithm UNO needs --uno-lora-path
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad: {hardware: {gpu: H100}, args: {speculative-algorithm: UNO, speculative-num-draft-tokens: 8}}
    good: {args: {uno-lora-path: org/uno}}
  - if: spec == 'UNO' and speculative_num_draft_tokens is None
    say: --speculative-algorithm UNO needs --speculative-num-draft-tokens
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad: {hardware: {gpu: H100}, args: {speculative-algorithm: UNO, uno-lora-path: org/uno}}
    good: {args: {speculative-num-draft-tokens: 8}}
  - if: spec == 'UNO' and (used_prefill_backend != 'fa3' or used_decode_backend != 'fa3')
    say: --speculative-algorithm UNO needs --attention-backend fa3, for both prefill and decode
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, speculative-num-draft-tokens: 8,
         attention-backend: triton}
    good: {args: {attention-backend: null}}
  - if: spec == 'UNO' and speculative_eagle_topk > 1 and not speculative_num_steps
    say: UNO's tree of drafts needs --speculative-num-steps of 1 or more
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, attention-backend: fa3, speculative-num-draft-tokens: 8,
         speculative-eagle-topk: 4}
    good: {args: {speculative-num-steps: 3}}
  - if: >-
      spec == 'UNO' and speculative_eagle_topk > 1 and speculative_num_draft_tokens and speculative_num_draft_tokens <=
      (speculative_num_steps or 0)
    say: UNO's tree of drafts needs --speculative-num-draft-tokens above --speculative-num-steps {speculative_num_steps}
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, attention-backend: fa3, speculative-num-draft-tokens: 3,
         speculative-eagle-topk: 4, speculative-num-steps: 3}
    good: {args: {speculative-num-draft-tokens: 8}}
  - if: spec == 'UNO' and speculative_eagle_topk > 1 and speculative_num_draft_tokens > 128
    say: UNO's tree of drafts holds at most 128 --speculative-num-draft-tokens, not {speculative_num_draft_tokens}
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, attention-backend: fa3, speculative-num-draft-tokens: 129,
         speculative-eagle-topk: 4, speculative-num-steps: 40}
    good: {args: {speculative-num-draft-tokens: 8, speculative-num-steps: 3}}
  - if: >-
      spec == 'UNO' and speculative_eagle_topk > 1 and (speculative_num_draft_tokens or 0) * speculative_eagle_topk >
      2048
    say: UNO's tree of drafts needs --speculative-num-draft-tokens times --speculative-eagle-topk to be at most 2048
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, attention-backend: fa3, speculative-num-draft-tokens: 8,
         speculative-eagle-topk: 512, speculative-num-steps: 3}
    good: {args: {speculative-eagle-topk: 4}}
  - if: >-
      spec == 'UNO' and speculative_eagle_topk > 1 and speculative_num_steps and (speculative_num_draft_tokens or 0) >
      speculative_eagle_topk * (speculative_num_steps - 1) + 2
    say: >-
      UNO's tree of drafts holds at most {speculative_eagle_topk * (speculative_num_steps - 1) + 2}
      --speculative-num-draft-tokens with this depth and top-k
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, attention-backend: fa3, speculative-num-draft-tokens: 16,
         speculative-eagle-topk: 4, speculative-num-steps: 3}
    good: {args: {speculative-num-draft-tokens: 8}}
  - if: spec == 'UNO' and speculative_eagle_topk > 1 and enable_pdmux
    say: UNO's tree of drafts does not work with --enable-pdmux
    engines: sglang>=0.5.20,<1
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, attention-backend: fa3, speculative-num-draft-tokens: 8,
         speculative-eagle-topk: 4, speculative-num-steps: 3, enable-pdmux: true}
    good: {args: {enable-pdmux: null}}
  - if: >-
      spec == 'UNO' and speculative_eagle_topk > 1 and (speculative_accept_threshold_single != 1 or
      speculative_accept_threshold_acc != 1)
    say: UNO's tree of drafts does not work with --speculative-accept-threshold-single or -acc
    engines: sglang>=0.5.20
    source: srt/arg_groups/speculative_hook.py:_handle_uno
    fails: at start
    bad:
      hardware: {gpu: H100}
      args:
        {speculative-algorithm: UNO, uno-lora-path: org/uno, attention-backend: fa3, speculative-num-draft-tokens: 8,
         speculative-eagle-topk: 4, speculative-num-steps: 3, speculative-accept-threshold-acc: 0.5}
    good: {args: {speculative-accept-threshold-acc: null}}
