#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 32, kLargest = 63;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d);
    const auto scales = block.codes(at::scales);
    for (int half = 0; half < 2; ++half)
      LSG_EACH(side, 2) {
        const auto high = block.codes(at::qh + 32 * half + 16 * side);
        LSG_EACH(run, 2) {
          const auto low = block.codes(at::ql + 64 * half + 32 * run + 16 * side);
          LSG_EACH(nibble, 2) {
            const Floats scale = d * to_floats(signed_byte_of(scales[2 * half + nibble], 2 * run + side));
            use(128 * half + 64 * nibble + 32 * run + 16 * side,
                low.bits(4 * nibble, 4) | high.bits(4 * nibble + 2 * run, 2, 4), scale);
          }
        }
      }
  }
};

}  // namespace lsg
