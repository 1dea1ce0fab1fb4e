# HiCache, LMCache and the external linker, which keep the KV cache beyond the GPU.
schema: 1
rule: incompatible-flags
severity: error
checks:
  - if: >-
      enable_hierarchical_cache and disaggregation_mode == 'decode' and not disaggregation_decode_enable_radix_cache and
      not disable_radix_cache
    say: --enable-hierarchical-cache builds on the radix cache, which --disaggregation-mode decode turns off
    mend: add --disaggregation-decode-enable-radix-cache
    engines: sglang>=0.5.19
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {enable-hierarchical-cache: true, disaggregation-mode: decode}}
    good: {args: {disaggregation-decode-enable-radix-cache: true}}
  - if: enable_hierarchical_cache and enable_mis and not disable_radix_cache
    say: --enable-hierarchical-cache builds on the radix cache, which --enable-mis turns off
    engines: sglang>=0.5.19
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {enable-hierarchical-cache: true, enable-mis: true, attention-backend: flashinfer}}
    good: {args: {enable-mis: null}}
  - if: >-
      (enable_hierarchical_cache or enable_lmcache) and deterministic and not disable_radix_cache and not
      prefill_attention_backend and used_backend == 'flashinfer'
    say: >-
      deterministic inference with the attention backend flashinfer turns off the radix cache, which {'--enable-lmcache'
      if enable_lmcache else '--enable-hierarchical-cache'} needs
    mend: set --attention-backend to fa3 or triton
    engines: sglang>=0.5.20
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {enable-hierarchical-cache: true, enable-deterministic-inference: true, attention-backend: flashinfer}}
    good: {args: {attention-backend: triton}}
  - if: enable_hierarchical_cache and dcp_size > 1 and not uses_mla
    say: --enable-hierarchical-cache with --dcp-size {dcp_size} is only for models with latent attention
    rule: unsupported-model
    at: args.enable-hierarchical-cache
    engines: sglang>=0.5.19,<1
    source: srt/arg_groups/hicache_hook.py:resolve_hicache_dcp_compatibility
    fails: at start
    bad: {args: {enable-hierarchical-cache: true, tp-size: 2, dcp-size: 2}}
    good: {args: {dcp-size: null}}
  - if: enable_hierarchical_cache and dcp_size > 1 and spec not in ('', 'DSPARK')
    say: >-
      --enable-hierarchical-cache with --dcp-size {dcp_size} does not work with --speculative-algorithm
      {speculative_algorithm}
    at: args.enable-hierarchical-cache
    engines: sglang>=0.5.18,<1
    source: srt/arg_groups/hicache_hook.py:resolve_hicache_dcp_compatibility
    fails: at start
    bad: {model: mla, args: {enable-hierarchical-cache: true, tp-size: 2, dcp-size: 2, speculative-algorithm: EAGLE}}
    good: {args: {speculative-algorithm: null}}
  - if: enable_hierarchical_cache and dcp_size > 1 and hicache_host_memory_mode == 'buffer_only'
    say: >-
      --enable-hierarchical-cache with --dcp-size {dcp_size} does not work with --hicache-host-memory-mode buffer_only
    at: args.enable-hierarchical-cache
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/hicache_hook.py:resolve_hicache_dcp_compatibility
    fails: at start
    bad:
      model: mla
      args:
        {enable-hierarchical-cache: true, tp-size: 2, dcp-size: 2, hicache-storage-backend: file,
         hicache-host-memory-mode: buffer_only}
    good: {args: {hicache-storage-backend: null, hicache-host-memory-mode: null}}
  - if: enable_hierarchical_cache and dcp_size > 1 and enable_hisparse
    say: --enable-hierarchical-cache with --dcp-size {dcp_size} does not work with --enable-hisparse
    at: args.enable-hierarchical-cache
    engines: sglang>=0.5.18
    source: srt/arg_groups/hicache_hook.py:resolve_hicache_dcp_compatibility
    fails: at start
    bad: {model: mla, args: {enable-hierarchical-cache: true, tp-size: 2, dcp-size: 2, enable-hisparse: true}}
    good: {args: {enable-hisparse: null}}
  - if: >-
      hicache_host_memory_mode == 'buffer_only' and disaggregation_mode == 'decode' and not
      enable_unified_cache_external_linker and (enable_hierarchical_cache or
      disaggregation_decode_enable_offload_kvcache or disaggregation_decode_retraction_backup in (None, 'host_pool'))
    say: --hicache-host-memory-mode buffer_only does not work with --disaggregation-mode decode
    engines: sglang>=0.5.20
    source: srt/arg_groups/hicache_hook.py:validate_hicache_host_memory_mode
    fails: at start
    bad: {args: {disaggregation-mode: decode, hicache-host-memory-mode: buffer_only, hicache-storage-backend: file}}
    good: {args: {hicache-host-memory-mode: null}}
  - if: enable_lmcache and enable_unified_cache_external_linker
    say: --enable-lmcache does not work with --enable-unified-cache-external-linker
    at: args.enable-lmcache
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {enable-lmcache: true, enable-unified-cache-external-linker: true}}
    good: {args: {enable-unified-cache-external-linker: null}}
  - if: enable_lmcache and enable_streaming_session
    say: --enable-lmcache does not work with --enable-streaming-session
    at: args.enable-lmcache
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {enable-lmcache: true, enable-streaming-session: true}}
    good: {args: {enable-streaming-session: null}}
  - if: enable_lmcache and hicache_host_memory_mode == 'buffer_only'
    say: --enable-lmcache does not work with --hicache-host-memory-mode buffer_only
    at: args.enable-lmcache
    engines: sglang>=0.5.21
    source: srt/arg_groups/kv_cache_hook.py:handle_cache_compatibility
    fails: at start
    bad: {args: {enable-lmcache: true, hicache-host-memory-mode: buffer_only}}
    good: {args: {hicache-host-memory-mode: null}}
  - if: enable_lmcache and enable_int8_mamba_checkpoint
    say: --enable-lmcache does not work with --enable-int8-mamba-checkpoint
    at: args.enable-lmcache
    engines: sglang>=0.5.21
    source: srt/arg_groups/mamba_hook.py:handle_int8_mamba_checkpoint
    fails: at start
    bad: {args: {enable-lmcache: true, enable-int8-mamba-checkpoint: true}}
    good: {args: {enable-int8-mamba-checkpoint: null}}
  - if: enable_unified_cache_external_linker and radix_cache_off
    say: >-
      --enable-unified-cache-external-linker needs the radix cache, which --disable-radix-cache or --disaggregation-mode
      decode turns off
    at: args.enable-unified-cache-external-linker
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/hicache_hook.py:handle_hicache
    fails: at start
    bad: {args: {enable-unified-cache-external-linker: true, disable-radix-cache: true}}
    good: {args: {disable-radix-cache: null}}
  - if: enable_unified_cache_external_linker and radix_cache_backend
    say: --enable-unified-cache-external-linker does not work with --radix-cache-backend {radix_cache_backend}
    at: args.enable-unified-cache-external-linker
    engines: sglang>=0.5.23
    except: lsglang
    source: srt/arg_groups/hicache_hook.py:handle_hicache
    fails: at start
    bad: {args: {enable-unified-cache-external-linker: true, radix-cache-backend: mine}}
    good: {args: {radix-cache-backend: null}}
  - if: enable_unified_cache_external_linker and hicache_storage_backend
    say: --enable-unified-cache-external-linker does not work with --hicache-storage-backend {hicache_storage_backend}
    at: args.enable-unified-cache-external-linker
    engines: sglang>=0.5.20
    source: srt/arg_groups/hicache_hook.py:handle_hicache
    fails: at start
    bad: {args: {enable-unified-cache-external-linker: true, hicache-storage-backend: file}}
    good: {args: {hicache-storage-backend: null}}
  - if: >-
      enable_linker_mla_dedup and not (enable_unified_cache_external_linker and unified_cache_external_linker_backend ==
      'mooncake')
    say: --enable-linker-mla-dedup needs --enable-unified-cache-external-linker, with the backend mooncake
    engines: sglang>=0.5.21
    source: srt/arg_groups/hicache_hook.py:handle_hicache
    fails: at start
    bad: {args: {enable-linker-mla-dedup: true}}
    good: {args: {enable-unified-cache-external-linker: true}}
