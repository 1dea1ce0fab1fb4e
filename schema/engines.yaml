# Everything that differs between engines, apart from their settings (catalogs/) and checks (constraints/).
# lsgctl/catalog/engines.py says what each key means.
schema: 1

# Variables with these prefixes are the engines' own. Any other belongs to CUDA, NCCL, torch or the like.
variable_prefixes: [SGLANG_, SGL_, LK_, LVLLM_, LSG_]
# For variables with these prefixes, an empty value is the same as none, even for a switch.
empty_is_unset: [LK_, LSG_]

# For every engine that does not say otherwise, including a user's own fork that is not listed here.
defaults:
  cpu_env: {LSG_CPU_SHIM: "1"}  # Stock SGLang starts on a CPU only with the small shim in lsgctl's plugin.
  experts_in_ram_switches: [LK_MOE_HYBRID_ENABLED, LVLLM_MOE_NUMA_ENABLED]
  expert_memory: shared-arena

engines:
  sglang:
    image: "lmsysorg/sglang:{tag}"
    # From the images that public launches name. The first range that holds the release applies.
    amd_image_suffixes:
      sglang>=0.5.9: {gfx942: -rocm720-mi30x, gfx950: -rocm720-mi35x}
      sglang>=0.5.5: {gfx942: -rocm700-mi30x, gfx950: -rocm700-mi35x}
    image_repositories: [lmsysorg/sglang, lmsysorg/sglang-rocm, rocm/sgl-dev]
  lsglang:
    forked_from: sglang@0.5.23
  hybrid:
    distribution: sglang
    plugs_into: sglang
    default_release: 0.5.23
    install: install lsgctl's `engine` extra, or `engine-1` for 1.0.1
    image: "lsgctl-engine:{release}"
    image_repositories: [lsgctl-engine]
    image_note: build lsgctl-engine from the project's Dockerfile, or name your own build of it with --image
    cpu_env: {}
    expert_memory: fixed-buffers
    plugin:
      entry_point: lsg_engine
      prepare_module: lsg_engine.prepare
      toolchain_module: lsg_engine.toolchain
      env: {LSG_ENGINE: hybrid}
      default_env: {LK_MOE_HYBRID_ENABLED: "1"}
      rehearsal_env: {LSG_REHEARSAL: "1"}
      live_env: {LSG_LIVE_SETTINGS: "1"}
      status_variable: LSG_STATUS_DIR
    support: support.yaml
