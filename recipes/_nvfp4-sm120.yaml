# Lsglang's GPU prefill of NVFP4 experts on SM120 cards, with 4-bit activations.
schema: 1
env:
  LK_GPU_PREFILL_ENGINE: flashinfer
  LK_GPU_PREFILL_QUANT: w4a4
unset: [env.FLASHINFER_USE_CUDA_NORM]
