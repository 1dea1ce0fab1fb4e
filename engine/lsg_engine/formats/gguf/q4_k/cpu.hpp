#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kLargest = 15, kLargestScale = 63;
  static constexpr bool kHasOffsets = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const SixBitScales head(block.codes(at::d));
    LSG_EACH(pair, 4) {
      const auto codes = block.codes<32>(at::qs + 32 * pair);
      LSG_EACH(odd, 2) {
        const int group = 2 * pair + odd;
        use(32 * group, codes.bits(4 * odd, 4), head.scale(group), head.offset(group));
      }
    }
  }
};

}  // namespace lsg
