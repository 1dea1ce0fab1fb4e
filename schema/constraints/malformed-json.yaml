# JSON that parses, and is not what the server wants.
schema: 1
severity: error
checks:
  - if: not isinstance(json_model_override_args, dict)
    say: --json-model-override-args must be a JSON object
    always: true
  - if: not isinstance(model_loader_extra_config, dict)
    say: --model-loader-extra-config must be a JSON object
    always: true
  - if: default_chat_template_kwargs is not None and not isinstance(default_chat_template_kwargs, dict)
    say: --default-chat-template-kwargs must be a JSON object
    always: true
  - if: mm_process_config is not None and not isinstance(mm_process_config, dict)
    say: --mm-process-config must be a JSON object
    always: true
  - if: preferred_sampling_params is not None and not isinstance(preferred_sampling_params, dict)
    say: --preferred-sampling-params must be a JSON object
    always: true
  - if: not hicache_storage_backend_extra_config.startswith('@') and not is_json(hicache_storage_backend_extra_config)
    say: --hicache-storage-backend-extra-config is neither valid JSON nor @FILE
    always: true
  - if: deepep_config.lstrip()[0] in '{\'"' and not is_json(deepep_config)
    say: --deepep-config is not valid JSON
    always: true
  - if: hisparse_config and not is_json(hisparse_config)
    say: --hisparse-config is not valid JSON
    always: true
