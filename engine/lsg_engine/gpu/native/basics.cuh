// What every build of the kernels has. library.py passes each LSG_ macro to the compiler, so that every size and choice
// is a constant in the inner loops.
#pragma once
#include "ptx.cuh"

// After `if constexpr`, this needs braces around it. Without them, nvcc drops the statement that follows the loop too.
#define LSG_UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

namespace lsg {

constexpr bool kHalf = LSG_HALF;  // whether the activations are FP16, and not BF16

__host__ __device__ constexpr int ceil_div(int value, int divisor) { return (value + divisor - 1) / divisor; }

}  // namespace lsg
