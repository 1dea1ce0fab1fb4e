// Asymmetric INT4 on the GPU.
#include "gpu/native/decoding.cuh"

namespace lsg {

using Format = Integers<true>;

}  // namespace lsg

#include "gpu/native/step.cuh"
