// Applies the coming layer's router to this layer's input, and sends each expert's score for each token to the host.
//
// Further thread blocks of `route` do this, while the GPU has no other work. A kernel of its own slows the products.
#pragma once
#include <cstring>

#include "arguments.h"
#include "shape.cuh"

namespace lsg {

constexpr int kThreadsForScore = 256;

// The thread block takes so many experts from `first` on as its threads suffice for.
LSG_DEVICE void foresee(const Router& router, int first, int tokens, int real_tokens, uint32_t step, Score* scores) {
  constexpr int kEach = ceil_div(kHidden, kThreadsForScore), kWarps = kThreadsForScore / 32;
  __shared__ float partial[kMaxForeseenTokens][32];
  const int group = threadIdx.x / kThreadsForScore, thread = threadIdx.x % kThreadsForScore;
  const int expert = min(first + group, router.experts - 1);
  const auto column = [&](int i) { return min(thread + i * kThreadsForScore, kHidden - 1); };
  // Each choice has a loop of its own, so that the loop's loads all travel at once.
  float weights[kEach];
  if (router.type == Router::kFloat) {
    LSG_UNROLLED(i, kEach) weights[i] = static_cast<const float*>(router.weight)[expert * kHidden + column(i)];
  } else {
    uint16_t bits[kEach];
    LSG_UNROLLED(i, kEach) bits[i] = static_cast<const uint16_t*>(router.weight)[expert * kHidden + column(i)];
    LSG_UNROLLED(i, kEach) weights[i] = router.type == Router::kFp16 ? widen<true>(bits[i]) : widen<false>(bits[i]);
  }
  if (router.scale) {
    LSG_UNROLLED(i, kEach) weights[i] *= router.scale[column(i)];
  }
  if (thread + (kEach - 1) * kThreadsForScore >= kHidden) weights[kEach - 1] = 0;
  for (int token = 0; token < tokens; ++token) {
    const uint16_t* row = router.rows + (token < real_tokens ? token : 0) * kHidden;  // Padding guesses nothing new.
    float sum = 0;
    LSG_UNROLLED(i, kEach) sum += weights[i] * widen<kHalf>(row[column(i)]);
    sum = warp_sum(sum);
    if (thread % 32 == 0) partial[token][threadIdx.x / 32] = sum;
  }
  __syncthreads();
  if (thread >= tokens || first + group >= router.experts) return;
  float score = router.bias ? router.bias[expert] : 0;
  LSG_UNROLLED(warp, kWarps) score += partial[thread][group * kWarps + warp];
  if (router.choice_bias) score = __fdividef(1, 1 + __expf(-score)) + router.choice_bias[expert];
  const Score own{score, step};
  uint64_t bits;
  memcpy(&bits, &own, sizeof bits);
  *reinterpret_cast<volatile uint64_t*>(scores + thread * router.experts + expert) = bits;
}

}  // namespace lsg
