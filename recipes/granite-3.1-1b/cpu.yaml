schema: 1
description: Granite 3.1 1B on the bundled engine, with no GPU
source: lsgctl
status: tested
engine: hybrid
model: granite-3.1-1b
hardware: auto
env:
  LK_POWER_SAVING: 1
  SGLANG_CUDA_COREDUMP_BEFORE_CRASH: 0 # otherwise a crashed server waits a minute for a GPU's core dump
  SGLANG_EAGER_INPUT_NO_COPY: 1 # only a CUDA graph needs that copy of each step's inputs
  TORCHDYNAMO_DISABLE: 1 # SGLang's small compiled helpers would take minutes to build on a CPU
args:
  device: cpu
  disable-overlap-schedule: true # without a GPU nothing overlaps, and the bookkeeping takes time
  sleep-on-idle: true
  context-length: 2048
  max-total-tokens: 4096
  tool-call-parser: auto # finds Granite's parser, which lsgctl's plugin brings
  enable-cache-report: true
