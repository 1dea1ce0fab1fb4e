// Asymmetric INT4 on the GPU.
#include "formats/scaled.cuh"

namespace lsg {

using Format = ScaledCodes<Integers<true>>;

}  // namespace lsg

#include "gpu/native/experts.cuh"
