#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kLargest = 31, kLargestScale = 63;
  static constexpr bool kHasOffsets = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const SixBitScales head(block.codes(at::d));
    const auto high = block.codes<32>(at::qh);
    LSG_EACH(pair, 4) {
      const auto low = block.codes<32>(at::qs + 32 * pair);
      LSG_EACH(odd, 2) {
        const int group = 2 * pair + odd;
        use(32 * group, low.bits(4 * odd, 4) | high.bits(group, 1, 4), head.scale(group), head.offset(group));
      }
    }
  }
};

}  // namespace lsg
