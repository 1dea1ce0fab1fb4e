// BF16 on the GPU.
#include "gpu/native/decoding.cuh"

namespace lsg {

using Format = Plain<false>;

}  // namespace lsg

#include "gpu/native/step.cuh"
