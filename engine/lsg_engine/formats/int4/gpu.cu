// INT4 on the GPU.
#include "gpu/native/decoding.cuh"

namespace lsg {

using Format = Integers<false>;

}  // namespace lsg

#include "gpu/native/step.cuh"
