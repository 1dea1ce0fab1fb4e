# From Lsglang's source, README, release notes and launch scripts. Its parser was not available.
schema: 1
engine: lsglang@1.7.2
base: lsglang@1.7.1
partial: true
variables:
  LK_POOL_NO_STAGE: {type: switch, digits_only: true, default: "1"}
  LK_VERIFY_RESIDENT: {default: "1"}
  LK_VERIFY_PUMP: {default: "0"}
  LK_SC_DEBUG: {type: string, default: null, debug: true}
retired:
  env.LK_POOL_DECODE_ENGINE: {status: ignored, since: 1.7.2}
