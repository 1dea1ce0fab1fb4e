#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 43, kLargest = 86;
  static constexpr uint64_t kGrid[] = {LSG_IQ2_XS_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.125f;
    const auto codes = block.codes<64>(at::qs);
    const Points<uint64_t> sizes(
        kGrid, [&](int group, int i) LSG_LAMBDA { return codes[2 * group + i / 2] >> i % 2 * 16 & 511; });
    for (int group = 0; group < 8; ++group) {
      // Bytes 0 and 2 have the signs of the first 16 columns, and bytes 1 and 3 of the others.
      const Words signs =
          with_eighth_signs((codes[2 * group] >> 9 & 0x007F007F) | (codes[2 * group + 1] >> 1 & 0x7F007F00));
      const Words sorted = shuffle(signs, lane_starts() + 0x03010200), scales = block.byte(at::scales + group);
      LSG_EACH(odd, 2) {
        const int col = 32 * group + 16 * odd;
        use(col, with_signs<kZero>(sizes.from<16>(col), sorted, 16 * odd), odd_multiple(d, scales >> 4 * odd));
      }
    }
  }
};

}  // namespace lsg
