// The library for one matrix of the experts, in one format and shape. step.cu calls it, through a pointer in `Layer`.
#pragma once
#include <algorithm>

#include "few_tokens.cuh"
#include "many_tokens.cuh"

using namespace lsg;

#pragma GCC visibility push(default)
extern "C" int lsg_gpu_multiply(cudaStream_t stream, const Layer* layer, const Request* request, const Batch* batch,
                                const Work* work) {
  Products products{work->wave, work->blocks, *batch, request->top_k, layer->alpha, layer->limit, {}};
  std::copy_n(layer->parts, kStripes, products.parts);
  if (request->block_pairs == kFewPairs) {
    const dim3 grid(Projection<1>::thread_blocks(1), work->likely_blocks);
    launch<multiply_few<kRole>>(stream, grid, 32 * FewTokens::kWarps, products);
  } else {
    using Many = ManyTokens;
    const dim3 grid(Projection<Many::kTiles>::thread_blocks(Many::kWarps), work->likely_blocks);
    launch<multiply_many<kRole>, Many::kSharedBytes>(stream, grid, Many::kThreads, products);
  }
  return cudaGetLastError();
}
#pragma GCC visibility pop
