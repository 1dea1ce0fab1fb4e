# Elastic expert parallelism, in which ranks leave and join a running server.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: elastic_ep_backend and pp_size > 1
    say: --elastic-ep-backend does not work with --pp-size {pp_size}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.13
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad: {model: moe, args: {tp-size: 2, ep-size: 2, elastic-ep-backend: mooncake, pp-size: 2}}
    good: {args: {pp-size: null}}
  - if: >-
      elastic_ep_backend and enable_eplb and eplb_algorithm not in ('auto', 'elasticity_aware',
      'elasticity_aware_hierarchical')
    say: >-
      --elastic-ep-backend needs --eplb-algorithm elasticity_aware or elasticity_aware_hierarchical, not
      {eplb_algorithm}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.10
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args: {tp-size: 2, ep-size: 2, elastic-ep-backend: mooncake, enable-eplb: true, eplb-algorithm: deepseek}
    good: {args: {enable-eplb: null, eplb-algorithm: null}}
  - if: elastic_ep_join_mode and not elastic_ep_backend
    say: --elastic-ep-join-mode needs --elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad: {model: moe, args: {elastic-ep-join-mode: recover}}
    good: {args: {elastic-ep-backend: mooncake}}
  - if: max_ep_size is not None and not elastic_ep_backend
    say: --max-ep-size needs --elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad: {model: moe, args: {max-ep-size: 1}}
    good: {args: {elastic-ep-backend: mooncake}}
  - if: max_ep_size < 1
    say: --max-ep-size must be 1 or more, not {max_ep_size}
    rule: value-out-of-range
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad: {model: moe, args: {elastic-ep-backend: mooncake, max-ep-size: 0}}
    good: {args: {max-ep-size: 1}}
  - if: elastic_ep_join_mode == 'scale' and node_rank != 1 and nnodes == 1
    say: --elastic-ep-join-mode scale needs --nnodes 2 and --node-rank 1
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad: {model: moe, args: {elastic-ep-backend: mooncake, elastic-ep-join-mode: scale}}
    good: {args: {elastic-ep-join-mode: recover}}
  - if: elastic_ep_join_mode == 'scale' and elastic_ep_join_rank_offset <= 0
    say: --elastic-ep-join-mode scale needs --elastic-ep-join-rank-offset above 0
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {elastic-ep-backend: mooncake, elastic-ep-join-mode: scale, tp-size: 2, nnodes: 2, node-rank: 1,
         dist-init-addr: '127.0.0.1:5000'}
    good: {args: {elastic-ep-join-rank-offset: 2}}
  - if: elastic_ep_join_rank_offset and elastic_ep_join_mode != 'scale'
    say: --elastic-ep-join-rank-offset needs --elastic-ep-join-mode scale
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad: {args: {elastic-ep-join-rank-offset: 2}}
    good: {args: {elastic-ep-join-rank-offset: null}}
  - if: elastic_ep_initial_size is not None and not (elastic_ep_backend and (max_ep_size or 0) > tp_size)
    say: --elastic-ep-initial-size needs --elastic-ep-backend, and a --max-ep-size above --tp-size {tp_size}
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad: {args: {elastic-ep-initial-size: 1}}
    good: {args: {elastic-ep-initial-size: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and tokenizer_worker_num > 1
    say: growing to --max-ep-size {max_ep_size} does not work with --tokenizer-worker-num {tokenizer_worker_num}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, tokenizer-worker-num: 2}
    good: {args: {tokenizer-worker-num: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and use_ray
    say: growing to --max-ep-size {max_ep_size} does not work with --use-ray
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, use-ray: true}
    good: {args: {use-ray: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and enable_elastic_expert_backup
    say: growing to --max-ep-size {max_ep_size} does not work with --enable-elastic-expert-backup
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, enable-elastic-expert-backup: true}
    good: {args: {enable-elastic-expert-backup: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and max_ep_size % attn_tp
    say: growing to --max-ep-size {max_ep_size} needs a multiple of the attention's TP size, {attn_tp}
    rule: sizes-do-not-divide
    at: args.elastic-ep-backend
    engines: sglang>=0.5.23
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 4, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 7,
         moe-a2a-backend: nixl, disable-cuda-graph: true, moe-dense-tp-size: 1}
    good: {args: {max-ep-size: 8}}
  - if: >-
      elastic_ep_backend and max_ep_size > tp_size and attn_tp > 1 and moe_dense_tp_size != 1 and not enable_prefill_cp
    say: growing to --max-ep-size {max_ep_size} with an attention TP size of {attn_tp} needs --moe-dense-tp-size 1
    at: args.elastic-ep-backend
    engines: sglang>=0.5.23
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 4, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 8,
         moe-a2a-backend: nixl, disable-cuda-graph: true}
    good: {args: {moe-dense-tp-size: 1}}
  - if: elastic_ep_backend and max_ep_size > tp_size and elastic_ep_scale_timeout <= 0
    say: growing to --max-ep-size {max_ep_size} needs --elastic-ep-scale-timeout above 0
    rule: value-out-of-range
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, elastic-ep-scale-timeout: 0}
    good: {args: {elastic-ep-scale-timeout: null}}
  - if: >-
      elastic_ep_backend and max_ep_size > tp_size and elastic_ep_join_mode != 'scale' and elastic_ep_initial_size not
      in (None, tp_size)
    say: >-
      growing to --max-ep-size {max_ep_size} needs --elastic-ep-initial-size equal to --tp-size {tp_size}, not
      {elastic_ep_initial_size}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16,<1
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, elastic-ep-initial-size: 4}
    good: {args: {elastic-ep-initial-size: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and load_balance_method not in ('auto', 'round_robin')
    say: growing to --max-ep-size {max_ep_size} needs --load-balance-method round_robin, not {load_balance_method}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, load-balance-method: total_tokens}
    good: {args: {load-balance-method: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and elastic_ep_backend != 'mooncake'
    say: growing to --max-ep-size {max_ep_size} needs --elastic-ep-backend mooncake, not {elastic_ep_backend}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: nixl, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true}
    good: {args: {elastic-ep-backend: mooncake}}
  - if: >-
      elastic_ep_backend and max_ep_size > tp_size and cuda_graph_backend_decode == 'breakable' and not
      cuda_graph_config
    say: growing to --max-ep-size {max_ep_size} does not work with --cuda-graph-backend-decode breakable
    at: args.elastic-ep-backend
    engines: sglang>=0.5.21
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, cuda-graph-backend-decode: breakable}
    good: {args: {cuda-graph-backend-decode: null}}
  - if: >-
      elastic_ep_backend and max_ep_size > tp_size and cuda_graph_backend_prefill in ('full', 'breakable') and not
      cuda_graph_config
    say: >-
      growing to --max-ep-size {max_ep_size} needs --cuda-graph-backend-prefill disabled, not
      {cuda_graph_backend_prefill}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.21
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, cuda-graph-backend-prefill: full}
    good: {args: {cuda-graph-backend-prefill: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and not dp_attention and elastic_ep_join_mode != 'scale'
    say: growing to --max-ep-size {max_ep_size} needs DP attention ({dp_attention_flag})
    at: args.elastic-ep-backend
    engines: sglang>=0.5.22
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4, moe-a2a-backend: nixl,
         disable-cuda-graph: true, moe-dense-tp-size: 1}
    good: {args: {attn-dp-size: 2, moe-dense-tp-size: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and not enable_dp_lm_head
    say: growing to --max-ep-size {max_ep_size} needs --enable-dp-lm-head
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, elastic-ep-backend: mooncake, max-ep-size: 4, moe-a2a-backend: nixl,
         disable-cuda-graph: true}
    good: {args: {enable-dp-lm-head: true}}
  - if: elastic_ep_backend and max_ep_size > tp_size and attn_cp_size > 1
    say: growing to --max-ep-size {max_ep_size} does not work with --attn-cp-size {attn_cp_size}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 4, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 8,
         moe-a2a-backend: nixl, disable-cuda-graph: true, attn-cp-size: 2}
    good: {args: {tp-size: 2, max-ep-size: 4, attn-cp-size: null}}
  - if: elastic_ep_backend and max_ep_size > tp_size and used_a2a_backend != 'nixl'
    say: growing to --max-ep-size {max_ep_size} needs --moe-a2a-backend nixl, not {used_a2a_backend}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.22,<1
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: deepep, disable-cuda-graph: true}
    good: {args: {moe-a2a-backend: nixl}}
  - if: >-
      elastic_ep_backend and (max_ep_size or 0) > tp_size and cuda_graph_backend_decode == 'full' and not
      cuda_graph_config and spec
    say: >-
      growing to --max-ep-size {max_ep_size} with decode graphs does not work with --speculative-algorithm
      {speculative_algorithm}
    at: args.elastic-ep-backend
    engines: sglang>=0.5.21
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, cuda-graph-backend-prefill: disabled, cuda-graph-backend-decode: full,
         speculative-algorithm: EAGLE}
    good: {args: {speculative-algorithm: null}}
  - if: >-
      elastic_ep_backend and (max_ep_size or 0) > tp_size and cuda_graph_backend_decode == 'full' and not
      cuda_graph_config and is_embedding
    say: growing to --max-ep-size {max_ep_size} with decode graphs does not work with --is-embedding
    at: args.elastic-ep-backend
    engines: sglang>=0.5.21
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, cuda-graph-backend-prefill: disabled, cuda-graph-backend-decode: full,
         is-embedding: true}
    good: {args: {is-embedding: null}}
  - if: elastic_ep_join_mode == 'scale' and max_ep_size > tp_size and elastic_ep_initial_size is None
    say: --elastic-ep-join-mode scale needs --elastic-ep-initial-size
    at: args.elastic-ep-join-mode
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, elastic-ep-join-mode: scale, nnodes: 2, node-rank: 1,
         dist-init-addr: '127.0.0.1:5000', elastic-ep-join-rank-offset: 2}
    good: {args: {elastic-ep-initial-size: 2}}
  - if: >-
      elastic_ep_join_mode == 'scale' and max_ep_size > tp_size and (elastic_ep_initial_size or 0) >
      elastic_ep_join_rank_offset
    say: >-
      --elastic-ep-join-mode scale needs --elastic-ep-initial-size {elastic_ep_initial_size} to be at most
      --elastic-ep-join-rank-offset {elastic_ep_join_rank_offset}
    at: args.elastic-ep-join-mode
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 4,
         moe-a2a-backend: nixl, disable-cuda-graph: true, elastic-ep-join-mode: scale, nnodes: 2, node-rank: 1,
         dist-init-addr: '127.0.0.1:5000', elastic-ep-join-rank-offset: 2, elastic-ep-initial-size: 3}
    good: {args: {elastic-ep-initial-size: 2}}
  - if: >-
      elastic_ep_join_mode == 'scale' and max_ep_size > tp_size and elastic_ep_join_rank_offset + tp_size > max_ep_size
    say: >-
      --elastic-ep-join-mode scale would reach {elastic_ep_join_rank_offset + tp_size} ranks, more than --max-ep-size
      {max_ep_size}
    at: args.elastic-ep-join-mode
    engines: sglang>=0.5.16
    source: srt/arg_groups/parallel_hook.py:handle_elastic_ep
    fails: at start
    bad:
      model: moe
      args:
        {tp-size: 2, attn-dp-size: 2, enable-dp-lm-head: true, elastic-ep-backend: mooncake, max-ep-size: 3,
         moe-a2a-backend: nixl, disable-cuda-graph: true, elastic-ep-join-mode: scale, nnodes: 2, node-rank: 1,
         dist-init-addr: '127.0.0.1:5000', elastic-ep-join-rank-offset: 2, elastic-ep-initial-size: 2}
    good: {args: {max-ep-size: 4}}
