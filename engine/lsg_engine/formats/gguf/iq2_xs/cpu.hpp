#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 43, kLargest = 86;
  static constexpr uint64_t kGrid[] = {LSG_IQ2_XS_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.125f;
    for (int quarter = 0; quarter < 4; ++quarter) {
      const auto codes = block.codes(at::qs + 16 * quarter);
      const Words scales = block.two_bytes(at::scales + 2 * quarter);
      LSG_EACH(group, 4) {
        const Words both = codes[group], signs = with_eighth_signs((both >> 9 & 0x7F) | (both >> 17 & 0x7F00));
        const auto sizes = points<16>(kGrid, [&](int i) LSG_LAMBDA { return both >> 16 * i & 511; });
        use(64 * quarter + 16 * group, with_signs<kZero>(sizes, signs), odd_multiple(d, scales >> 4 * group));
      }
    }
  }
};

}  // namespace lsg
