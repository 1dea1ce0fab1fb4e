# Kernels that SGLang picks, or lets a recipe pick, though they do not suit the weights or the GPU.
schema: 1
rule: backend-wrong-for-gpu
severity: error
checks:
  - let: &fp4-experts
      # DeepSeek-V4's own format: FP8 layers, and experts in MXFP4.
      fp4_experts: >-
        architecture == 'DeepseekV4ForCausalLM' and load_method == 'fp8' and expert_format == 'mxfp4' and
        sglang_runs_experts and used_a2a_backend == 'none' and not SGLANG_DSV4_FP4_DEQUANT and SGLANG_DSV4_FP4_EXPERTS
        is not False
    if: moe_runner_backend == 'auto' and families <= {9, 10} and fp4_experts
    say: without --moe-runner-backend, this release gives the MXFP4 experts to a kernel for FP8, which fails
    mend: &fp4-runner use --moe-runner-backend {'marlin' if 9 in families else 'flashinfer_mxfp4'}
    engines: sglang>=0.5.12,<0.5.19
    except: lsglang
    at: model
    source: srt/layers/quantization/fp8.py:Fp8Config.get_quant_method
    fails: later
    bad:
      hardware: {gpu: H200}
      model: &v4 {extends: deepseek-v4, config: {expert_dtype: fp4, quantization_config: {quant_method: fp8}}}
    good: {args: {moe-runner-backend: marlin}}
  - rule: incompatible-flags
    let: *fp4-experts
    if: moe_runner_backend in ('triton', 'flashinfer_trtllm') and vendor == 'nvidia' and fp4_experts
    say: --moe-runner-backend {moe_runner_backend} takes this model's MXFP4 experts for FP8, and fails
    mend: *fp4-runner
    engines: sglang>=0.5.12,<1
    except: lsglang
    at: args.moe-runner-backend
    source: srt/layers/quantization/fp8.py:Fp8Config.get_quant_method
    fails: later
    bad: {hardware: {gpu: B200}, model: *v4, args: {moe-runner-backend: flashinfer_trtllm}}
    good: {args: {moe-runner-backend: flashinfer_mxfp4}}
  - let: *fp4-experts
    if: moe_runner_backend == 'marlin' and families <= {8, 10} and fp4_experts
    say: --moe-runner-backend marlin runs these MXFP4 experts only on Hopper and desktop Blackwell, not on the {gpu}
    mend: >-
      {'use flashinfer_mxfp4' if 10 in families else 'use engine: hybrid, or lsglang'}
    engines: sglang>=0.5.12,<1
    except: lsglang
    at: args.moe-runner-backend
    source: srt/layers/quantization/mxfp4_marlin_moe.py:process_weights_after_loading
    fails: later
    bad: {hardware: {gpu: B200}, model: *v4, args: {moe-runner-backend: marlin}}
    good: {args: {moe-runner-backend: flashinfer_mxfp4}}
  - if: >-
      moe_runner_backend == 'auto' and 12 in families and architecture == 'GptOssForCausalLM' and load_method == 'mxfp4'
    say: without --moe-runner-backend, this release picks flashinfer_mxfp4, which has no kernels for the {gpu}
    mend: use --moe-runner-backend triton_kernel, or SGLang 0.5.10 or later
    engines: sglang>=0.5.4.post2,<0.5.10rc0
    except: lsglang
    at: hardware.gpu
    source: srt/server_args.py:_handle_model_specific_adjustments
    fails: later
    bad:
      hardware: {gpu: RTX 5090}
      model: &gpt-oss
        {extends: moe, config: {architectures: [GptOssForCausalLM], quantization_config: {quant_method: mxfp4}}}
    good: {engine: sglang@0.5.10}
  - if: moe_runner_backend == 'flashinfer_mxfp4' and 12 in families and load_method == 'mxfp4' and not hybrid
    say: in this release, --moe-runner-backend flashinfer_mxfp4 has no kernels for the {gpu}
    mend: drop the flag, or use SGLang 0.5.17 or later
    engines: sglang<0.5.17
    except: lsglang
    at: args.moe-runner-backend
    source: srt/layers/quantization/mxfp4.py:Mxfp4MoEMethod
    fails: later
    bad: {hardware: {gpu: RTX 5090}, model: *gpt-oss, args: {moe-runner-backend: flashinfer_mxfp4}}
    good: {args: {moe-runner-backend: null}}
  # The experts' method then takes TRT-LLM's runner, but prepares the weights for it only if the flag names it.
  - rule: unsupported-model
    if: >-
      moe_runner_backend == 'auto' and families == {10} and checkpoint_method == 'modelopt_mixed' and quantization in
      (None, 'modelopt_mixed') and expert_format == 'nvfp4' and sglang_runs_experts and moe_a2a_backend == 'none' and
      architecture.startswith('Qwen') and not any(layer['quant_algo'] == 'W4A16_NVFP4' for layer in
      checkpoint_quantization['quantized_layers'].values())
    say: &no-runner-for-mixed >-
      without --moe-runner-backend, this release does not prepare the NVFP4 experts of a mixed checkpoint for the runner
      that it picks on the {gpu}
    mend: use --moe-runner-backend flashinfer_trtllm, or SGLang 0.5.20 or later
    engines: sglang>=0.5.18,<0.5.20
    except: lsglang
    at: model
    source: srt/layers/quantization/modelopt_quant.py:ModelOptNvFp4FusedMoEMethod.create_moe_runner
    fails: later
    bad:
      hardware: {gpu: B200}
      model:
        extends: moe-w4a16
        config: {quantization_config: {quantized_layers: {model.layers.0.mlp.experts: {quant_algo: NVFP4}}}}
    good: {engine: sglang@0.5.20}
  - rule: unsupported-model
    if: >-
      moe_runner_backend == 'auto' and families == {10} and checkpoint_method == 'modelopt_mixed' and quantization in
      (None, 'modelopt_mixed') and expert_format == 'nvfp4' and sglang_runs_experts and moe_a2a_backend == 'none' and
      architecture.startswith('Qwen')
    say: *no-runner-for-mixed
    mend: use --moe-runner-backend flashinfer_cutlass, or SGLang 0.5.20 or later
    engines: sglang>=0.5.15,<0.5.18
    except: lsglang
    at: model
    source: srt/layers/quantization/modelopt_quant.py:ModelOptNvFp4FusedMoEMethod.create_moe_runner
    fails: later
    bad: {hardware: {gpu: B200}, model: moe-w4a16}
    good: {engine: sglang@0.5.18}
  - rule: incompatible-flags
    if: >-
      moe_runner_backend in ('flashinfer_cutlass', 'flashinfer_cutedsl') and not quantization and load_method == 'fp8'
      and expert_format == 'fp8' and sglang_runs_experts
    say: in this release, --moe-runner-backend {moe_runner_backend} has no path for FP8 experts
    mend: drop the flag
    engines: sglang<0.5.20
    except: lsglang
    at: args.moe-runner-backend
    source: srt/layers/quantization/fp8.py:Fp8MoEMethod.create_moe_runner
    fails: later
    bad: {hardware: {gpu: H100}, model: moe-fp8, args: {moe-runner-backend: flashinfer_cutlass}}
    good: {args: {moe-runner-backend: null}}
  - rule: unsupported-model
    if: >-
      expert_format == 'int4' and load_method in ('awq', 'awq_marlin', 'gptq', 'gptq_marlin', 'moe_wna16',
      'compressed_tensors') and sglang_runs_experts and expert_activation.startswith('gelu') and moe_runner_backend in
      ('auto', 'marlin') and families <= {8, 9, 12}
    say: 4-bit experts run on kernels that in this release lack the activation {expert_activation}
    mend: use SGLang 1.0.1, or the model's FP8 or BF16 checkpoint
    engines: sglang>=0.5.7,<1
    except: lsglang
    at: model
    source: srt/layers/moe/moe_runner/marlin.py:fused_experts_none_to_marlin
    fails: later
    bad: {hardware: {gpu: RTX 4090}, model: {extends: moe-gptq, config: {hidden_act: gelu_pytorch_tanh}}}
    good: {engine: sglang@1.0.1}
  - rule: tp-does-not-divide-model
    if: >-
      load_method == 'modelopt_fp8' and sglang_runs_experts and (moe_runner_backend == 'flashinfer_cutlass' or
      moe_runner_backend == 'auto' and 'nemotron_h' in traits) and expert_intermediate // moe_tp % 16
    say: >-
      flashinfer_cutlass needs a multiple of 16 channels of an FP8 expert on each rank, and --tp-size {tp_size} leaves
      {expert_intermediate // moe_tp}
    mend: add --ep-size {tp_size}, or use SGLang 0.5.13 or later
    engines: sglang>=0.5.7,<0.5.13
    at: args.tp-size
    source: srt/layers/quantization/modelopt_quant.py:ModelOptFp8MoEMethod
    fails: later
    bad:
      model:
        extends: moe
        config: {moe_intermediate_size: 1856, quantization_config: {quant_method: modelopt, quant_algo: FP8}}
      args: {tp-size: 8, moe-runner-backend: flashinfer_cutlass}
    good: {args: {ep-size: 8}}
  - rule: incompatible-flags
    if: quantization == 'mxfp8' and config('vocab_size') and not checkpoint_quantization
    say: in this release, --quantization mxfp8 cannot convert the dense layers of an unquantised checkpoint
    mend: use an MXFP8 checkpoint, or SGLang 0.5.17 or later
    engines: sglang>=0.5.9,<0.5.17
    at: args.quantization
    source: srt/layers/quantization/fp8.py:Fp8LinearMethod.create_weights
    fails: later
    bad: {hardware: {gpu: B200}, args: {quantization: mxfp8}}
    good: {engine: sglang@0.5.17}
  - if: >-
      12 in families and load_method == 'fp8' and weight_block == 128 and fp8_gemm_backend in (None, 'auto') and
      SGLANG_ENABLE_JIT_DEEPGEMM and not (SGLANG_ENABLE_FLASHINFER_FP8_GEMM or SGLANG_SUPPORT_CUTLASS_BLOCK_FP8)
    say: without --fp8-gemm-backend, this release picks DeepGEMM, which has no kernels for the {gpu}
    mend: use --fp8-gemm-backend triton
    severity: warning
    engines: sglang>=0.5.7,<0.5.10rc0
    except: lsglang
    at: hardware.gpu
    source: srt/layers/quantization/fp8_utils.py:_dispatch_auto_backend
    fails: later
    bad: {hardware: {gpu: RTX 5090}, model: dense-fp8}
    good: {args: {fp8-gemm-backend: triton}}
  # A file of tuned tiles for the model and the card, in SGLang or in SGLANG_MOE_CONFIG_DIR, avoids this.
  - if: >-
      sms & {89, 120, 121} and expert_format == 'fp8' and sglang_runs_experts and not known(weight_block) and
      moe_runner_backend in ('auto', 'triton') and 'nemotron_h' not in traits and not deterministic and
      'SGLANG_MOE_CONFIG_DIR' not in given and (quantization == 'fp8' and not checkpoint_quantization and
      config('vocab_size') or compressed_scheme['weights']['strategy'] in ('channel', 'tensor'))
    say: >-
      in this release, the default tiles of Triton's kernel for FP8 experts without blocks need more shared memory than
      the 99 KiB of the {gpu}
    mend: use SGLang 0.5.14 or later
    severity: warning
    engines: sglang>=0.5.2,<0.5.14
    except: lsglang
    at: hardware.gpu
    source: srt/layers/moe/fused_moe_triton/fused_moe_triton_config.py:get_default_config
    fails: later
    bad: {hardware: {gpu: RTX 4090}, model: moe, args: {quantization: fp8}}
    good: {engine: sglang@0.5.14}
  - if: >-
      deterministic and sms & {86, 89, 120, 121} and used_dtype == 'float16' and not
      SGLANG_BATCH_INVARIANT_OPS_ENABLE_MM_FALLBACK_VARIANT
    say: >-
      in float16, the matrix product of --enable-deterministic-inference needs 104 KiB of shared memory, and the {gpu}
      has 99
    mend: use --dtype bfloat16
    engines: sglang>=0.5.3,<1
    at: args.enable-deterministic-inference
    source: srt/batch_invariant_ops/batch_invariant_ops.py:_matmul_persistent_triton
    fails: later
    bad: {hardware: {gpu: RTX 4090}, args: {enable-deterministic-inference: true, dtype: float16}}
    good: {args: {dtype: bfloat16}}
  - if: enable_pdmux and not pdmux_config_path and min(families) >= 10
    say: --enable-pdmux knows how to share out the multiprocessors only up to Hopper, not on the {gpu}
    mend: give `manual_divisions` in a file for --pdmux-config-path
    engines: sglang>=0.5.4.post2,<1
    at: args.enable-pdmux
    source: srt/multiplex/pdmux_context.py:get_arch_constraints
    fails: later
    bad: {hardware: {gpu: B200}, args: {enable-pdmux: true, chunked-prefill-size: -1, disable-overlap-schedule: true}}
    good: {hardware: {gpu: H200}}
  - rule: unsupported-model
    if: >-
      load_method == 'modelopt_fp4' and (architecture == 'Glm4MoeForCausalLM' or architecture in
      ('DeepseekV3ForCausalLM', 'GlmMoeDsaForCausalLM') and experts == 256) and has_plain_shared_experts and
      config('n_shared_experts') == 1 and moe_ep == 1 and moe_a2a_backend == 'none' and not
      (disable_shared_experts_fusion or enable_single_batch_overlap or enable_two_batch_overlap) and (moe_runner_backend
      in ('flashinfer_cutlass', 'marlin') or moe_runner_backend == 'auto' and 10 not in families)
    say: >-
      without --disable-shared-experts-fusion, this release loads the unquantised shared experts among the NVFP4 ones,
      and fails
    mend: add the flag
    engines: sglang>=0.5.13,<0.5.20
    except: lsglang
    at: model
    source: srt/models/deepseek_v2.py:DeepseekV2ForCausalLM.determine_num_fused_shared_experts
    fails: later
    bad:
      hardware: {gpu: H200}
      model:
        extends: moe-nvfp4
        config:
          {architectures: [Glm4MoeForCausalLM], n_shared_experts: 1,
           quantization_config: {ignore: ['model.layers.*.mlp.shared_experts*']}}
    good: {args: {disable-shared-experts-fusion: true}}
  - rule: unsupported-model
    if: >-
      moe_runner_backend == 'flashinfer_trtllm' and expert_activation.startswith('gelu') and expert_format in ('bf16',
      'fp8') and sglang_runs_experts
    say: &trtllm-activation >-
      --moe-runner-backend flashinfer_trtllm lacks the activation {expert_activation} for {expert_format} experts
    mend: drop the flag
    engines: sglang>=0.5.10,<1
    at: args.moe-runner-backend
    source: srt/layers/moe/moe_runner/flashinfer_trtllm.py:fused_experts_none_to_flashinfer_trtllm_fp8
    fails: later
    bad:
      hardware: {gpu: B200}
      model: {extends: moe-fp8, config: {hidden_act: gelu_pytorch_tanh}}
      args: {moe-runner-backend: flashinfer_trtllm}
    good: {args: {moe-runner-backend: null}}
  - rule: unsupported-model
    if: >-
      moe_runner_backend == 'flashinfer_trtllm' and expert_activation.startswith('gelu') and expert_format == 'nvfp4'
      and sglang_runs_experts
    say: *trtllm-activation
    mend: use SGLang 0.5.13 or later
    engines: sglang>=0.5.9,<0.5.13
    at: args.moe-runner-backend
    source: srt/layers/moe/moe_runner/flashinfer_trtllm.py:fused_experts_none_to_flashinfer_trtllm_fp4
    fails: later
    bad:
      hardware: {gpu: B200}
      model: {extends: moe-nvfp4, config: {hidden_act: gelu_pytorch_tanh}}
      args: {moe-runner-backend: flashinfer_trtllm}
    good: {engine: sglang@0.5.13}
