# The engines that a recipe can name. Release dates are those on PyPI; they place a nightly among the releases.
schema: 1
engines:
  sglang:
    distribution: sglang
    image: "lmsysorg/sglang:{tag}"
    dates:
      0.5.10: 20260405
      0.5.11: 20260505
      0.5.12: 20260516
      0.5.13: 20260611
      0.5.14: 20260626
      0.5.15: 20260710
      0.5.16: 20260725
      0.5.17: 20260808
      0.5.18: 20260821
      0.5.19: 20260904
      0.5.20: 20260918
      0.5.21: 20261001
      0.5.22: 20261016
      0.5.23: 20261030
      1.0.1: 20261219
  lsglang:
    distribution: lsglang
    # The SGLang release that is nearest to the fork's tree. Its constraints hold for the fork too.
    forked_from: sglang@0.5.23
  hybrid:
    distribution: sglang
    # A plugin: its release is that of the SGLang that it runs in.
    plugs_into: sglang
    default_release: 0.5.23
    image: "lsgctl-engine:{release}"
    image_note: build lsgctl-engine from the project's Dockerfile, or name your own build of it with --image
