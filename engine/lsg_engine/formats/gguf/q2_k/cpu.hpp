#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kLargest = 3;
  static constexpr bool kHasOffsets = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d), dmin = -block.fp16(at::dmin);
    const auto scales = block.codes(at::scales);
    for (int half = 0; half < 2; ++half)
      LSG_EACH(side, 2) {
        const auto codes = block.codes(at::qs + 32 * half + 16 * side);
        LSG_EACH(run, 4) {
          const Words both = scales[2 * half + run / 2] >> 8 * (run % 2 * 2 + side);
          use(128 * half + 32 * run + 16 * side, codes.bits(2 * run, 2), d * to_floats(both & 15),
              dmin * to_floats(both >> 4 & 15));
        }
      }
  }
};

}  // namespace lsg
