#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 32, kLargest = 63, kLargestScale = 128;
  static constexpr bool kHasNegativeScales = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d);
    const auto scales = block.codes(at::scales);
    LSG_EACH(half, 2) {
      const auto high = block.codes<32>(at::qh + 32 * half);
      LSG_EACH(run, 2) {
        const auto low = block.codes<32>(at::ql + 64 * half + 32 * run);
        LSG_EACH(side, 2)
          LSG_EACH(nibble, 2) {
            const int group = 8 * half + 4 * nibble + 2 * run + side;
            use(16 * group, low.part(side).bits(4 * nibble, 4) | high.part(side).bits(4 * nibble + 2 * run, 2, 4),
                Multiple{d, scales[group / 4], group % 4});
          }
      }
    }
  }
};

}  // namespace lsg
