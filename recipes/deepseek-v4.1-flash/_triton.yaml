# GPU prefill on Lsglang's Triton kernels.
schema: 1
env:
  LK_GPU_PREFILL_ENGINE: triton
unset: [env.LK_GPU_PREFILL_WAVE_EXPERTS]
differences:
  env.LK_GPU_PREFILL_WAVE_EXPERTS: Only the cutlass prefill works in waves; triton ignores it with a warning.
