# Facts that extraction cannot find, for every release of SGLang and its forks. An entry applies if the release has it.
schema: 1
legacy_prefix: {old: SGL_, new: SGLANG_, status: deprecated}
debug_variables: '_DEBUG|DEBUG_|^SGLANG_TEST_|_KV_CANARY_|^SGLANG_SIMULATE_.*_EXPERTS$'
annotate:
  flags:
    admin-api-key: {secret: true}
    api-key: {secret: true}
    ssl-keyfile-password: {secret: true}
    # The parser takes any text for these, and the server reads it as JSON later.
    json-model-override-args: {type: json}
    kv-events-config: {type: json}
    model-loader-extra-config: {type: json}
    modelexpress-config: {type: json}
  variables:
    SGLANG_S3_SECRET_ACCESS_KEY: {secret: true}
