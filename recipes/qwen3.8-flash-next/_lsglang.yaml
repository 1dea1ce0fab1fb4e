schema: 1
extends: ../_qwen.yaml
args:
  served-model-name: Qwen3.8-Flash-Next-NVFP4
  max-total-tokens: 524288
  ple-offload-embedding: true
  ple-offload-backend: pinned
  mm-feature-transport: cpu
  mm-attention-backend: flashinfer_cudnn
  image-processor-backend: pil
  mm-process-config: {image: {max_pixels: 3686400, min_pixels: 200704}}
  default-chat-template-kwargs: {thinking: true, reasoning_effort: medium}
unset: [env.SGLANG_SKIP_P2P_CHECK, args.cuda-graph-backend-prefill]
differences:
  env.LK_GPU_RESIDENT_MOE_LAYERS_SPEC: It concerns a draft model, so it is set only where there is one.
  env.LK_GPU_RESIDENT_MOE_LAYERS_MTP: Upstream's LK_GPU_RESIDENT_MOE_LAYERS_SPEC hides it, even though that is empty.
