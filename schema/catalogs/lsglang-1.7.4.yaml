# From Lsglang's source, README, release notes and launch scripts. Its parser was not available.
schema: 1
engine: lsglang@1.7.4
base: lsglang@1.7.3
partial: true
