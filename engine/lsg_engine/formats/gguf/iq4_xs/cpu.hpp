#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 128, kLargest = 255, kLargestScale = 32;
  static constexpr bool kHasNegativeScales = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d);
    const Words low = block.four_bytes(at::scales_l), high = block.two_bytes(at::scales_h) << 4;
    for (int pair = 0; pair < 4; ++pair) {
      const auto codes = block.codes<32>(at::qs + 32 * pair);
      LSG_EACH(odd, 2) {
        const int group = 2 * pair + odd;
        const Words scale = ((low >> 4 * group & 15) | (high >> 2 * group & 48)) - 32;
        use(32 * group, levels_of<kZero, LSG_IQ4_NL_LEVELS>(nibbles(codes.part(odd))), Multiple{d, scale, 0});
      }
    }
  }
};

}  // namespace lsg
