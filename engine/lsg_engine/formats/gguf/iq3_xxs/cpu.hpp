#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 62, kLargest = 124;
  static constexpr uint32_t kGrid[] = {LSG_IQ3_XXS_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.25f;
    const auto signs_and_scales = block.codes<32>(at::scales);
    for (int pair = 0; pair < 4; ++pair) {
      const auto codes = block.codes(at::qs + 16 * pair);
      LSG_EACH(odd, 2) {
        const Words rest = signs_and_scales[2 * pair + odd];
        const auto sizes = points<32>(kGrid, [&](int i) LSG_LAMBDA { return byte_of(codes[2 * odd + i / 4], i % 4); });
        use(64 * pair + 32 * odd, with_signs<kZero>(sizes, packed_signs(rest)), odd_multiple(d, rest >> 28));
      }
    }
  }
};

}  // namespace lsg
