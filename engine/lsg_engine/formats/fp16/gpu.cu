// FP16 on the GPU.
#include "gpu/native/decoding.cuh"

namespace lsg {

using Format = Plain<true>;

}  // namespace lsg

#include "gpu/native/step.cuh"
