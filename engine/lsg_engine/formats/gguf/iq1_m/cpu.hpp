#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr Eighths<2048> kGrid{{LSG_IQ1_M_GRID}};
  static constexpr int kGroupCols = 16, kZero = kGrid.kZero, kLargest = kGrid.kLargest;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const auto low = block.codes<32>(at::qs);
    const auto rests = block.codes(at::qh);
    const Points<uint64_t> points(kGrid.points, [&](int group, int i) LSG_LAMBDA {
      return byte_of(low[group], i) | bits_at_8(rests[group / 2], group % 2 * 16 + 4 * i, 3);
    });
    Words scales[4], d_bits = {};  // each has four scales, and then a quarter of the bits of `d`
    LSG_EACH(i, 4) scales[i] = block.two_bytes(at::scales + 2 * i), d_bits |= scales[i] >> 12 << 4 * i;
    const Floats d = low_fp16(d_bits) * 0.125f;
    for (int quarter = 0; quarter < 4; ++quarter)
      LSG_EACH(part, 4) {
        const int col = 64 * quarter + 16 * part;
        const Bytes<16> lower = points.from<16>(col);
        auto shifted = [&](int i)
                           LSG_LAMBDA { return lower[i] + kGrid.shift(rests[quarter], 8 * part + i / 2 * 4 + 3); };
        use(col, Bytes<16>::of(shifted), odd_multiple(d, scales[quarter] >> 3 * part & 7));
      }
  }
};

}  // namespace lsg
