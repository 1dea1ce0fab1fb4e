// What the step's own kernels and the matrix kernels both know of the experts.
#pragma once
#include "basics.cuh"

namespace lsg {

constexpr int kHidden = LSG_HIDDEN, kStripes = LSG_STRIPES;
// Request::block_pairs has one of these values, which chooses the matrix kernel.
constexpr int kFewPairs = 8, kManyPairs = 80;

}  // namespace lsg
