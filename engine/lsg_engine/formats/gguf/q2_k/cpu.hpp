#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kLargest = 3, kLargestScale = 15;
  static constexpr bool kHasOffsets = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d), dmin = -block.fp16(at::dmin);
    const auto both = block.codes(at::scales), scales = both.bits(0, 4), offsets = both.bits(4, 4);
    LSG_EACH(half, 2) {
      const auto codes = block.codes<32>(at::qs + 32 * half);
      LSG_EACH(side, 2)
        LSG_EACH(run, 4) {
          const int group = 8 * half + 2 * run + side;
          use(16 * group, codes.part(side).bits(2 * run, 2), Multiple{d, scales[group / 4], group % 4},
              Multiple{dmin, offsets[group / 4], group % 4});
        }
    }
  }
};

}  // namespace lsg
