# The HTTP and gRPC servers, metrics, loading, and CUDA graphs.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: (grpc_port or SGLANG_GRPC_PORT) and not (smg_grpc_mode or grpc_mode) and use_ray
    say: the gRPC server (--grpc-port) does not work with --use-ray
    engines: sglang>=0.5.16,<1
    source: srt/arg_groups/serving_hook.py:handle_deprecated_args
    fails: at start
    bad: {args: {grpc-port: 50051, use-ray: true}}
    good: {args: {use-ray: null}}
  - if: (grpc_port or SGLANG_GRPC_PORT) and not (smg_grpc_mode or grpc_mode) and encoder_only
    say: the gRPC server (--grpc-port) does not work with --encoder-only
    engines: sglang>=0.5.16,<1
    source: srt/arg_groups/serving_hook.py:handle_deprecated_args
    fails: at start
    bad:
      model: {extends: dense, config: {architectures: [Qwen2_5_VLForConditionalGeneration]}}
      args: {grpc-port: 50051, encoder-only: true}
    good: {args: {encoder-only: null}}
  - if: (grpc_port or SGLANG_GRPC_PORT) and not (smg_grpc_mode or grpc_mode) and tokenizer_worker_num > 1
    say: the gRPC server (--grpc-port) does not work with --tokenizer-worker-num {tokenizer_worker_num}
    engines: sglang>=0.5.16,<1
    source: srt/arg_groups/serving_hook.py:handle_deprecated_args
    fails: at start
    bad: {args: {grpc-port: 50051, tokenizer-worker-num: 2}}
    good: {args: {tokenizer-worker-num: null}}
  - if: (grpc_port or SGLANG_GRPC_PORT) and not (smg_grpc_mode or grpc_mode) and given & {'api_key', 'admin_api_key'}
    say: the gRPC server (--grpc-port) checks no key, so it does not work with --api-key or --admin-api-key
    engines: sglang>=0.5.16,<1
    source: srt/arg_groups/serving_hook.py:handle_deprecated_args
    fails: at start
    bad: {args: {grpc-port: 50051, api-key: abc}}
    good: {args: {api-key: null}}
  - if: (grpc_port or SGLANG_GRPC_PORT) and not (smg_grpc_mode or grpc_mode) and SGLANG_GRPC_WORKER_THREADS < 1
    say: the gRPC server (--grpc-port) needs SGLANG_GRPC_WORKER_THREADS of 1 or more
    rule: value-out-of-range
    engines: sglang>=0.5.19,<1
    source: srt/arg_groups/serving_hook.py:handle_deprecated_args
    fails: at start
    bad: {args: {grpc-port: 50051}, env: {SGLANG_GRPC_WORKER_THREADS: 0}}
    good: {env: {SGLANG_GRPC_WORKER_THREADS: null}}
  - if: enable_http2 and not 0 < http2_max_concurrent_streams < 4294967296
    say: --enable-http2 needs --http2-max-concurrent-streams from 1 to 4294967295, not {http2_max_concurrent_streams}
    rule: value-out-of-range
    at: args.enable-http2
    engines: sglang>=0.5.18
    source: srt/arg_groups/serving_hook.py:handle_ssl_validation
    fails: at start
    bad: {args: {enable-http2: true, http2-max-concurrent-streams: 0}}
    good: {args: {enable-http2: null, http2-max-concurrent-streams: null}}
  - if: enable_http2 and not 1024 <= http2_initial_connection_window_size < 2147483648
    say: >-
      --enable-http2 needs --http2-initial-connection-window-size from 1024 to 2147483647, not
      {http2_initial_connection_window_size}
    rule: value-out-of-range
    at: args.enable-http2
    engines: sglang>=0.5.19
    source: srt/arg_groups/serving_hook.py:handle_ssl_validation
    fails: at start
    bad: {args: {enable-http2: true, http2-initial-connection-window-size: 512}}
    good: {args: {enable-http2: null, http2-initial-connection-window-size: null}}
  - if: asr_max_buffer_seconds <= 0
    say: --asr-max-buffer-seconds must be above 0, not {asr_max_buffer_seconds}
    rule: value-out-of-range
    engines: sglang>=0.5.13
    source: srt/arg_groups/serving_hook.py:handle_asr_validation
    fails: at start
    bad: {args: {asr-max-buffer-seconds: 0}}
    good: {args: {asr-max-buffer-seconds: 60}}
  - if: asr_max_concurrent_sessions <= 0
    say: --asr-max-concurrent-sessions must be above 0, not {asr_max_concurrent_sessions}
    rule: value-out-of-range
    engines: sglang>=0.5.13
    source: srt/arg_groups/serving_hook.py:handle_asr_validation
    fails: at start
    bad: {args: {asr-max-concurrent-sessions: 0}}
    good: {args: {asr-max-concurrent-sessions: 8}}
  - if: >-
      isinstance(mm_process_config, dict) and any(kind in mm_process_config and not isinstance(mm_process_config[kind],
      dict) for kind in ('image', 'video', 'audio'))
    say: in --mm-process-config, image, video and audio each take an object
    rule: malformed-json
    engines: sglang>=0.5.13
    source: srt/arg_groups/serving_hook.py:handle_multimodal
    fails: at start
    bad: {args: {mm-process-config: {image: 1024}}}
    good: {args: {mm-process-config: {image: {max_pixels: 1024}}}}
  - if: disable_fast_image_processor and image_processor_backend not in ('auto', 'pil')
    say: --disable-fast-image-processor contradicts --image-processor-backend {image_processor_backend}
    engines: sglang>=0.5.18,<1
    source: srt/arg_groups/serving_hook.py:handle_deprecated_args
    fails: at start
    bad: {args: {disable-fast-image-processor: true, image-processor-backend: torchvision}}
    good: {args: {disable-fast-image-processor: null}}
  - if: mm_feature_transport in ('cuda_ipc', 'cuda_vmm') and not encoder_only and vendor == 'amd'
    say: --mm-feature-transport {mm_feature_transport} does not run on AMD's {gpu}
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.16
    source: srt/arg_groups/serving_hook.py:handle_multimodal_feature_transport
    fails: at start
    bad: {hardware: {gpu: MI300X}, args: {mm-feature-transport: cuda_ipc}}
    good: {args: {mm-feature-transport: cpu}}
  - if: mm_feature_transport == 'cuda_vmm' and not encoder_only and pp_size > 1
    say: --mm-feature-transport cuda_vmm does not work with --pp-size {pp_size}
    engines: sglang>=0.5.18
    source: srt/arg_groups/serving_hook.py:handle_multimodal_feature_transport
    fails: at start
    bad: {args: {mm-feature-transport: cuda_vmm, pp-size: 2}}
    good: {args: {pp-size: null}}
  - if: SGLANG_USE_CUDA_IPC_TRANSPORT and not mm_feature_transport and not encoder_only and nnodes > 1
    say: SGLANG_USE_CUDA_IPC_TRANSPORT does not work across --nnodes {nnodes}
    engines: sglang>=0.5.21,<1
    source: srt/arg_groups/serving_hook.py:handle_multimodal_feature_transport
    fails: at start
    bad: {env: {SGLANG_USE_CUDA_IPC_TRANSPORT: 1}, args: {tp-size: 2, nnodes: 2, dist-init-addr: '127.0.0.1:5000'}}
    good: {env: {SGLANG_USE_CUDA_IPC_TRANSPORT: null}}
  - if: isinstance(preferred_sampling_params, dict) and 'watermark' in preferred_sampling_params
    say: --preferred-sampling-params does not take watermark
    engines: sglang>=0.5.22
    source: srt/arg_groups/serving_hook.py:handle_other_validations
    fails: at start
    bad: {args: {preferred-sampling-params: {watermark: true}}}
    good: {args: {preferred-sampling-params: null}}
  - if: tokenizer_metrics_allowed_custom_labels and not tokenizer_metrics_custom_labels_header
    say: --tokenizer-metrics-allowed-custom-labels needs a --tokenizer-metrics-custom-labels-header
    engines: sglang>=0.5.8
    source: srt/arg_groups/validation_hook.py:check_server_args
    fails: at start
    bad: {args: {tokenizer-metrics-allowed-custom-labels: [team], tokenizer-metrics-custom-labels-header: ''}}
    good: {args: {tokenizer-metrics-custom-labels-header: null}}
  - if: prompt_tokens_buckets and not is_bucket_rule(prompt_tokens_buckets)
    say: --prompt-tokens-buckets is not a rule for buckets
    mend: write `default`, `tse MIDDLE BASE COUNT` with a base above 1, or `custom` and bounds that differ
    rule: invalid-choice
    engines: sglang>=0.5.8
    source: srt/arg_groups/validation_hook.py:validate_buckets_rule
    fails: at start
    bad: {args: {prompt-tokens-buckets: [100, 1000]}}
    good: {args: {prompt-tokens-buckets: [custom, 100, 1000]}}
  - if: generation_tokens_buckets and not is_bucket_rule(generation_tokens_buckets)
    say: --generation-tokens-buckets is not a rule for buckets
    mend: write `default`, `tse MIDDLE BASE COUNT` with a base above 1, or `custom` and bounds that differ
    rule: invalid-choice
    engines: sglang>=0.5.8
    source: srt/arg_groups/validation_hook.py:validate_buckets_rule
    fails: at start
    bad: {args: {generation-tokens-buckets: [tse, 1000, 1, 8]}}
    good: {args: {generation-tokens-buckets: [tse, 1000, 2, 8]}}
  - if: sampling_backend == 'intel_xpu' and not deterministic and device != 'cpu' and vendor in ('nvidia', 'amd')
    say: --sampling-backend intel_xpu does not run on the {gpu}
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.21
    source: srt/arg_groups/validation_hook.py:validate_device_sampling_backend
    fails: at start
    bad: {hardware: {gpu: H100}, args: {sampling-backend: intel_xpu}}
    good: {args: {sampling-backend: pytorch}}
  - if: model_impl == 'mindspore' and (device == 'cpu' or vendor in ('nvidia', 'amd'))
    say: --model-impl mindspore runs only on an Ascend NPU
    rule: backend-wrong-for-gpu
    engines: sglang>=0.5.8
    source: srt/arg_groups/validation_hook.py:check_server_args
    fails: at start
    bad: {hardware: {gpu: H100}, args: {model-impl: mindspore}}
    good: {args: {model-impl: null}}
  - if: load_format == 'instanttensor' and device == 'cpu'
    say: --load-format instanttensor does not work with --device cpu
    engines: sglang>=0.5.22
    source: srt/arg_groups/validation_hook.py:check_server_args
    fails: at start
    bad: {args: {load-format: instanttensor, device: cpu}}
    good: {args: {load-format: null}}
  - if: weight_cache_mode != 'off' and spec
    say: --weight-cache-mode {weight_cache_mode} does not work with --speculative-algorithm {speculative_algorithm}
    engines: sglang>=0.5.18
    source: srt/arg_groups/model_path_hook.py:handle_load_format
    fails: at start
    bad: {args: {weight-cache-mode: client, speculative-algorithm: EAGLE}}
    good: {args: {speculative-algorithm: null}}
  - if: >-
      load_format == 'expert_pack' and (tp_size > 1 or dp_size > 1 or ep_size > 1 or enable_waterfill or
      enforce_shared_experts_fusion)
    say: --load-format expert_pack runs on one rank, without --enable-waterfill or --enforce-shared-experts-fusion
    engines: sglang>=0.5.19
    source: srt/arg_groups/expert_pack_hook.py:handle_expert_pack
    fails: at start
    bad: {model: moe, args: {load-format: expert_pack, tp-size: 2}}
    good: {args: {load-format: null}}
  - if: >-
      isinstance(cuda_graph_config, dict) and any(isinstance(cuda_graph_config[phase], dict) and
      cuda_graph_config[phase].get('backend', 'full') not in ('full', 'breakable', 'disabled', 'tc_piecewise') for phase
      in cuda_graph_config)
    say: a backend in --cuda-graph-config must be full, breakable or disabled
    rule: invalid-choice
    engines: sglang>=0.5.16
    source: srt/arg_groups/cuda_graph_hook.py:validate_cuda_graph_config
    fails: at start
    bad: {args: {cuda-graph-config: {decode: {backend: eager}}}}
    good: {args: {cuda-graph-config: {decode: {backend: disabled}}}}
  - if: cuda_graph_prefill_max_context is not None and int(cuda_graph_prefill_max_context) <= 0
    say: --cuda-graph-prefill-max-context must be above 0
    rule: value-out-of-range
    engines: sglang>=0.5.21
    source: srt/arg_groups/cuda_graph_hook.py:_resolve_max_context_size
    fails: at start
    bad: {args: {cuda-graph-prefill-max-context: 0}}
    good: {args: {cuda-graph-prefill-max-context: 1024}}
  - if: cuda_graph_prefill_max_context and context_length and int(cuda_graph_prefill_max_context) > context_length
    say: >-
      --cuda-graph-prefill-max-context {cuda_graph_prefill_max_context} is more than --context-length {context_length}
    rule: value-out-of-range
    engines: sglang>=0.5.21
    source: srt/arg_groups/cuda_graph_hook.py:_resolve_max_context_size
    fails: at start
    bad: {args: {context-length: 2048, cuda-graph-prefill-max-context: 4096}}
    good: {args: {cuda-graph-prefill-max-context: 2048}}
