#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 43, kLargest = 86;
  static constexpr uint64_t kGrid[] = {LSG_IQ2_XXS_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.125f;
    for (int pair = 0; pair < 4; ++pair) {
      const auto codes = block.codes(at::qs + 16 * pair);
      LSG_EACH(odd, 2) {
        const Words indices = codes[2 * odd], rest = codes[2 * odd + 1];
        const auto sizes = points<32>(kGrid, [&](int i) LSG_LAMBDA { return byte_of(indices, i); });
        use(64 * pair + 32 * odd, with_signs<kZero>(sizes, packed_signs(rest)), odd_multiple(d, rest >> 28));
      }
    }
  }
};

}  // namespace lsg
