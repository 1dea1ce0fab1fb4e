// BF16 on the GPU.
#include "formats/scaled.cuh"

namespace lsg {

using Format = ScaledCodes<Plain<false>>;

}  // namespace lsg

#include "gpu/native/experts.cuh"
