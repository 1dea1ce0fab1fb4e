# LoRA adapters.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: uses_lora and enable_lora_overlap_loading and not 0 < (max_loaded_loras or 0) <= 2 * max_loras_per_batch
    say: >-
      LoRA with --enable-lora-overlap-loading needs --max-loaded-loras of at most {2 * max_loras_per_batch}, twice
      --max-loras-per-batch
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.19,<1
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_server_args
    fails: at start
    bad: {args: {lora-paths: [a=org/a], enable-lora-overlap-loading: true}}
    good: {args: {max-loaded-loras: 16}}
  - if: uses_lora and lora_target_modules and 'all' in lora_target_modules and len(set(lora_target_modules)) > 1
    say: LoRA takes `all` in --lora-target-modules only by itself
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.8
    source: srt/arg_groups/lora_hook.py:check_lora_server_args
    fails: at start
    bad: {args: {lora-paths: [a=org/a], lora-target-modules: [all, q_proj]}}
    good: {args: {lora-target-modules: [all]}}
  - if: uses_lora and max_loaded_loras and lora_paths and len(lora_paths) > max_loaded_loras
    say: LoRA has {len(lora_paths)} --lora-paths, more than --max-loaded-loras {max_loaded_loras}
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.8,<1
    source: srt/arg_groups/lora_hook.py:check_lora_server_args
    fails: at start
    bad: {args: {lora-paths: [a=org/a, b=org/b], max-loras-per-batch: 1, max-loaded-loras: 1}}
    good: {args: {max-loaded-loras: 2}}
  - if: uses_lora and spec in ('STANDALONE', 'FROZEN_KV_MTP')
    say: LoRA does not work with --speculative-algorithm {speculative_algorithm}
    rule: speculative-parameters
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.19
    source: srt/arg_groups/lora_hook.py:check_lora_speculative_compatibility
    fails: at start
    bad: {args: {lora-paths: [a=org/a], speculative-algorithm: STANDALONE, speculative-draft-model-path: org/draft}}
    good: {args: {speculative-algorithm: null, speculative-draft-model-path: null}}
  - if: uses_lora and spec == 'DSPARK' and SGLANG_RAGGED_VERIFY_MODE != 'static'
    say: LoRA with DSPARK needs SGLANG_RAGGED_VERIFY_MODE=static
    rule: speculative-parameters
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.19,<1
    source: srt/arg_groups/lora_hook.py:check_lora_speculative_compatibility
    fails: at start
    bad:
      args:
        {lora-paths: [a=org/a], speculative-algorithm: DSPARK, speculative-draft-model-path: org/draft,
         speculative-num-draft-tokens: 8}
      env: {SGLANG_RAGGED_VERIFY_MODE: compact}
    good: {env: {SGLANG_RAGGED_VERIFY_MODE: null}}
  - if: >-
      uses_lora and speculative_adaptive and spec in ('EAGLE', 'EAGLE3') and speculative_eagle_topk in (None, 1) and not
      (dp_attention or enable_multi_layer_eagle or enable_two_batch_overlap or enable_pdmux)
    say: LoRA does not work with --speculative-adaptive
    rule: speculative-parameters
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.19,<1
    source: srt/arg_groups/lora_hook.py:check_lora_speculative_compatibility
    fails: at start
    bad: {args: {lora-paths: [a=org/a], speculative-algorithm: EAGLE, speculative-adaptive: true}}
    good: {args: {speculative-adaptive: null}}
  - if: >-
      uses_lora and spec not in ('', 'NGRAM') and 'experimental_sgl_trtllm' in (moe_runner_backend,
      speculative_moe_runner_backend)
    say: >-
      LoRA with --speculative-algorithm {speculative_algorithm} does not work with the MoE runner
      experimental_sgl_trtllm
    rule: speculative-parameters
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.19
    source: srt/arg_groups/lora_hook.py:check_lora_speculative_compatibility
    fails: at start
    bad:
      model: moe
      hardware: {gpu: B200}
      args: {lora-paths: [a=org/a], speculative-algorithm: EAGLE, moe-runner-backend: experimental_sgl_trtllm}
    good: {args: {moe-runner-backend: null}}
  - if: uses_lora and spec not in ('', 'NGRAM') and SGLANG_ENABLE_OVERLAP_PLAN_STREAM
    say: LoRA with --speculative-algorithm {speculative_algorithm} does not work with SGLANG_ENABLE_OVERLAP_PLAN_STREAM
    rule: speculative-parameters
    at: [args.lora-paths, args.enable-lora]
    engines: sglang>=0.5.19
    source: srt/arg_groups/lora_hook.py:check_lora_speculative_compatibility
    fails: at start
    bad: {args: {lora-paths: [a=org/a], speculative-algorithm: EAGLE}, env: {SGLANG_ENABLE_OVERLAP_PLAN_STREAM: 1}}
    good: {env: {SGLANG_ENABLE_OVERLAP_PLAN_STREAM: null}}
  - if: spec and (speculative_moe_runner_backend or '').startswith('lora')
    say: --speculative-moe-runner-backend cannot be {speculative_moe_runner_backend}, since a draft has no adapters
    rule: speculative-parameters
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_moe_runner_args
    fails: at start
    bad: {model: moe, args: {speculative-algorithm: EAGLE, speculative-moe-runner-backend: lora_triton}}
    good: {args: {speculative-moe-runner-backend: triton}}
  - if: lora_backend == 'triton_v2' and uses_lora and dp_attention
    say: --lora-backend triton_v2 does not work with DP attention ({dp_attention_flag})
    at: args.lora-backend
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:_check_v2_lora_modes
    fails: at start
    bad: {args: {lora-paths: [a=org/a], lora-backend: triton_v2, tp-size: 2, attn-dp-size: 2}}
    good: {args: {tp-size: null, attn-dp-size: null}}
  - if: lora_backend == 'triton_v2' and uses_lora and SGLANG_EXPERIMENTAL_LORA_OPTI
    say: --lora-backend triton_v2 does not work with SGLANG_EXPERIMENTAL_LORA_OPTI
    at: args.lora-backend
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:_check_v2_lora_modes
    fails: at start
    bad: {args: {lora-paths: [a=org/a], lora-backend: triton_v2}, env: {SGLANG_EXPERIMENTAL_LORA_OPTI: 1}}
    good: {env: {SGLANG_EXPERIMENTAL_LORA_OPTI: null}}
  - if: lora_backend == 'triton_v2' and uses_lora and enable_two_batch_overlap
    say: --lora-backend triton_v2 does not work with --enable-two-batch-overlap
    at: args.lora-backend
    engines: sglang>=0.5.23,<1
    except: lsglang
    source: srt/arg_groups/lora_hook.py:_check_v2_lora_modes
    fails: at start
    bad:
      model: moe
      args: {lora-paths: [a=org/a], lora-backend: triton_v2, moe-a2a-backend: deepep, enable-two-batch-overlap: true}
    good: {args: {enable-two-batch-overlap: null}}
  - if: lora_backend == 'triton_v2' and uses_lora and vendor == 'amd'
    say: --lora-backend triton_v2 does not run on AMD's {gpu}
    rule: backend-wrong-for-gpu
    at: args.lora-backend
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:_check_v2_lora_modes
    fails: at start
    bad: {hardware: {gpu: MI300X}, args: {lora-paths: [a=org/a], lora-backend: triton_v2}}
    good: {hardware: {gpu: H100}}
  - if: moe_runner_backend.startswith('lora') and uses_lora and lora_backend != 'triton_v2'
    say: --moe-runner-backend {moe_runner_backend} needs --lora-backend triton_v2, not {lora_backend}
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_moe_runner_args
    fails: at start
    bad:
      model: moe
      hardware: {gpu: H100}
      args: {lora-paths: [a=org/a], lora-backend: triton, moe-runner-backend: lora_triton}
    good: {args: {lora-backend: triton_v2}}
  - if: >-
      moe_runner_backend.startswith('lora') and uses_lora and quantization not in (None, 'unquant', 'fp8',
      'modelopt_fp4', 'mxfp8')
    say: --moe-runner-backend {moe_runner_backend} does not take --quantization {quantization}
    engines: sglang>=0.5.23,<1
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_moe_runner_args
    fails: at start
    bad:
      model: moe
      hardware: {gpu: H100}
      args: {lora-paths: [a=org/a], lora-backend: triton_v2, moe-runner-backend: lora_triton, quantization: w8a8_int8}
    good: {args: {quantization: null}}
  - if: >-
      moe_runner_backend.startswith('lora') and uses_lora and quantization == 'modelopt_fp4' and moe_runner_backend !=
      'lora_marlin'
    say: --moe-runner-backend {moe_runner_backend} does not take --quantization modelopt_fp4
    mend: use lora_marlin
    engines: sglang>=0.5.23,<1
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_moe_runner_args
    fails: at start
    bad:
      model: moe
      hardware: {gpu: H100}
      args:
        {lora-paths: [a=org/a], lora-backend: triton_v2, moe-runner-backend: lora_triton, quantization: modelopt_fp4}
    good: {args: {moe-runner-backend: lora_marlin}}
  - if: moe_runner_backend.startswith('lora') and uses_lora and moe_a2a_backend != 'none'
    say: --moe-runner-backend {moe_runner_backend} does not work with --moe-a2a-backend {moe_a2a_backend}
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_moe_runner_args
    fails: at start
    bad:
      model: moe
      hardware: {gpu: H100}
      args: {lora-paths: [a=org/a], lora-backend: triton_v2, moe-runner-backend: lora_triton, moe-a2a-backend: deepep}
    good: {args: {moe-a2a-backend: null}}
  - if: >-
      moe_runner_backend.startswith('lora') and uses_lora and (enable_eplb or init_expert_location != 'trivial' or
      ep_num_redundant_experts > 0)
    say: >-
      --moe-runner-backend {moe_runner_backend} does not work with --enable-eplb, --init-expert-location or
      --ep-num-redundant-experts
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_moe_runner_args
    fails: at start
    bad:
      model: moe
      hardware: {gpu: H100}
      args:
        {lora-paths: [a=org/a], lora-backend: triton_v2, moe-runner-backend: lora_triton, tp-size: 2, ep-size: 2,
         enable-eplb: true}
    good: {args: {enable-eplb: null}}
  - if: moe_runner_backend.startswith('lora') and uses_lora and elastic_ep_join_mode
    say: --moe-runner-backend {moe_runner_backend} does not work with --elastic-ep-join-mode
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/lora_hook.py:check_lora_moe_runner_args
    fails: at start
    bad:
      model: moe
      hardware: {gpu: H100}
      args:
        {lora-paths: [a=org/a], lora-backend: triton_v2, moe-runner-backend: lora_triton, elastic-ep-backend: mooncake,
         elastic-ep-join-mode: recover}
    good: {args: {elastic-ep-backend: null, elastic-ep-join-mode: null}}
