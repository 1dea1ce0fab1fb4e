// NVFP4 on the GPU. A code times its E4M3 scale is exact in 16 bits; the matrix's own scale is applied to the sums.
#include "gpu/native/decoding.cuh"

namespace lsg {

struct Format : E2m1 {
  static constexpr int kScaleBytes = 1, kScaleCols = 16;

  LSG_DEVICE static Factor factor(uint32_t bits) {
    // A signed shift copies the sign into the exponent's top bits, which the mask clears again.
    const uint32_t as_float = static_cast<int32_t>(bits << 24) >> 4 & 0x87F00000;
    return twice(__uint_as_float(as_float) * 0x1p120f * kFactorOfOne);
  }
};

}  // namespace lsg

#include "gpu/native/step.cuh"
