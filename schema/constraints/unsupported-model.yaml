# Models that a release cannot run on some GPUs, or with some settings.
schema: 1
severity: error
checks:
  - if: not has_model_class and not trust_remote_code and model_impl == 'auto' and not SGLANG_EXTERNAL_MODEL_PACKAGE
    say: neither this release of SGLang nor its transformers has the model class {architecture}
    mend: use a later release, or --trust-remote-code if the checkpoint brings its own class
    severity: warning
    at: model
    source: srt/model_loader/utils.py:resolve_transformers_arch
    fails: later
    bad: {model: {extends: moe, config: {architectures: [NextYearsForCausalLM]}}}
    good: {args: {trust-remote-code: true}}
  - if: model_type in ('deepseek_v4', 'deepseek_v41') and min(sms) == 89
    say: below SM90, the bundled engine runs {model_type} only in SGLang 1.0.1 or later, and the {gpu} is SM89
    mend: use hybrid@1.0.1
    engines: hybrid<1
    at: model
    bad: {engine: hybrid@0.5.23, model: deepseek-v4-flash, hardware: {gpu: RTX 4090}}
    good: {engine: hybrid@1.0.1}
  - if: model_type in ('deepseek_v4', 'deepseek_v41') and min(sms) < 89
    say: this release has no attention kernels for {model_type} on the {gpu}
    mend: use hybrid@1.0.1, lsglang, or a Hopper or Blackwell GPU
    engines: sglang<1
    except: lsglang
    at: model
    source: srt/layers/attention/deepseek_v4_backend.py:DeepseekV4AttnBackend
    fails: later
    bad: {model: deepseek-v4-flash, hardware: {gpu: A100}, args: {tp-size: 8}}
    good: {hardware: {gpu: H200}}
  - if: model_type in ('deepseek_v4', 'deepseek_v41') and min(sms) < 89
    say: this release has only some of the attention kernels for {model_type} on the {gpu}, and they are unverified
    mend: use hybrid@1.0.1 or lsglang, which have all of them
    engines: sglang>=1
    except: [lsglang, hybrid]
    severity: warning
    at: model
    bad: {model: deepseek-v4-flash, hardware: {gpu: A100}, args: {tp-size: 8}}
    good: {hardware: {gpu: H200}}
  - if: model_type in ('deepseek_v4', 'deepseek_v41') and min(sms) < 90 and LSG_AMPERE_ROUTE == 'off'
    say: with LSG_AMPERE_ROUTE=off, {model_type} has no sparse attention on the {gpu}
    mend: unset it
    engines: hybrid>=1
    bad: {engine: hybrid@1.0.1, model: deepseek-v4-flash, hardware: {gpu: RTX 3090}, env: {LSG_AMPERE_ROUTE: "off"}}
    good: {env: {LSG_AMPERE_ROUTE: null}}
  - if: model_type in ('deepseek_v4', 'deepseek_v41') and min(sms) == 89
    say: the bundled engine's route for {model_type} below SM90 is tested as SM86 only, and the {gpu} takes other kernels
    mend: check the card first, as docs/how-to/ampere.md says
    engines: hybrid>=1
    severity: note
    at: model
    bad: {engine: hybrid@1.0.1, model: deepseek-v4-flash, hardware: {gpu: RTX 4090}}
    good: {hardware: {gpu: RTX 3090}}
  - if: model_type in ('glm_moe_dsa', 'deepseek_v32') and min(sms) < 90 and 'triton' not in backends
    say: >-
      SGLang's default sparse attention for {model_type} has no kernels for the {gpu}, and the bundled engine's route
      below SM90 is for DeepSeek-V4 alone
    mend: use lsglang, or a Hopper or Blackwell GPU
    engines: hybrid
    severity: warning
    at: model
    bad: {model: dsa, hardware: {gpu: RTX 3090}}
    good: {hardware: {gpu: H200}}
  - if: model_type == 'deepseek_v41' and 89 in sms
    say: before 1.7.2, {model_type} was reported to produce garbage on the {gpu}
    mend: use lsglang@1.7.2 or later
    engines: lsglang<1.7.2
    at: model
    bad:
      model: deepseek-v4.1-flash-1017
      hardware: {gpu: RTX 4090}
      env: {LK_MOE_HYBRID_ENABLED: 1}
      args: {tp-size: 2}
    good: {engine: lsglang@1.7.2}
  - if: architecture == 'DeepseekV4ForCausalLM' and kv_cache_dtype not in ('auto', 'fp8_e4m3', 'bf16', 'bfloat16')
    say: "{architecture} does not take --kv-cache-dtype {kv_cache_dtype}"
    mend: use fp8_e4m3
    source: srt/arg_groups/overrides.py:_deepseek_v4_kv_cache_dtype
    fails: at start
    bad: {model: deepseek-v4-flash, args: {kv-cache-dtype: fp8_e5m2}}
    good: {args: {kv-cache-dtype: fp8_e4m3}}
  - if: hicache_size > 0 and model_type in ('deepseek_v4', 'deepseek_v41')
    say: one user reports that {model_type} rejects --hicache-size
    mend: use --hicache-ratio
    engines: lsglang
    severity: warning
    bad: {model: deepseek-v4-flash, args: {enable-hierarchical-cache: true, hicache-size: 64}}
    good: {args: {hicache-size: null, hicache-ratio: 2}}
  - for: {backend: backends}
    if: architecture == 'GptOssForCausalLM' and backend in ('flashinfer', 'torch_native', 'flex_attention')
    say: "{architecture} needs attention sinks, which {backend_flag(backend)} {backend} lacks"
    mend: use triton, fa3 or trtllm_mha
    severity: warning
    engines: [sglang<0.5.23, lsglang]
    bad: {model: gpt-oss-120b, args: {attention-backend: flashinfer}}
    good: {args: {attention-backend: triton}}
  - if: hybrid and (vendor != 'nvidia' or min(sms) < 80)
    say: the bundled engine needs an NVIDIA GPU of SM80 or later, not the {gpu}
    engines: hybrid
    at: hardware.gpu
    bad: {model: moe, hardware: {gpu: MI300X}}
    good: {hardware: {gpu: RTX 3090}}
  - if: hybrid and cpu != 'x86_64'
    say: experts in RAM need an x86-64 CPU, and this host's is {cpu}
    mend: use stock SGLang, with a checkpoint that fits the GPU's memory
    engines: [hybrid, lsglang]
    at: [hardware.cpu, hardware.gpu]
    bad: {model: moe, hardware: {gpu: GB10}, env: {LK_MOE_HYBRID_ENABLED: 1}}
    good: {hardware: {gpu: RTX 5090}}
  - if: min(sms) == 89 and model_type in ('deepseek_v4', 'deepseek_v41')
    say: &for-later-cards >-
      SGLang's sparse attention for {model_type} is written for Hopper and Blackwell, and may not start on the {gpu}
    except: [lsglang, hybrid]
    severity: warning
    at: model
    bad: {model: deepseek-v4-flash, hardware: {gpu: RTX 4090}, args: {tp-size: 8}}
    good: {hardware: {gpu: H200}}
  - if: >-
      min(sms) < 90 and model_type in ('glm_moe_dsa', 'deepseek_v32') and 'triton' not in backends and
      (backends - {'dsa', 'nsa'} or (dsa_decode_backend or nsa_decode_backend) == 'tilelang')
    say: *for-later-cards
    except: [lsglang, hybrid]
    severity: warning
    at: model
    bad: {model: dsa, hardware: {gpu: A100}, args: {dsa-prefill-backend: tilelang, dsa-decode-backend: tilelang}}
    good: {hardware: {gpu: H200}}
