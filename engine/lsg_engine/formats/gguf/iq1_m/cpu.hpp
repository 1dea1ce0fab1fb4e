#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr Eighths<2048> kGrid{{LSG_IQ1_M_GRID}};
  static constexpr int kGroupCols = 16, kZero = kGrid.kZero, kLargest = kGrid.kLargest;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    Words scales[4], d_bits = {};  // each has four scales, and then a quarter of the bits of `d`
    LSG_EACH(i, 4) scales[i] = block.two_bytes(at::scales + 2 * i), d_bits |= scales[i] >> 12 << 4 * i;
    const Floats d = low_fp16(d_bits) * 0.125f;
    const auto low = block.codes<32>(at::qs);
    const auto rests = block.codes(at::qh);
    for (int quarter = 0; quarter < 4; ++quarter)
      LSG_EACH(group, 4) {
        const Words rest = rests[quarter] >> 8 * group;
        const auto lower = points<16>(kGrid.points, [&](int i) LSG_LAMBDA {
          return byte_of(low[2 * quarter + group / 2], group % 2 * 2 + i) | (rest << (8 - 4 * i) & 0x700);
        });
        const auto levels =
            Bytes<16>::of([&](int i) LSG_LAMBDA { return lower[i] + kGrid.shift(rest, i / 2 * 4 + 3); });
        use(64 * quarter + 16 * group, levels, odd_multiple(d, scales[quarter] >> 3 * group & 7));
      }
  }
};

}  // namespace lsg
