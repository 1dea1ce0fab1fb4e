#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr Eighths<2048> kGrid{{LSG_IQ1_S_GRID}};
  static constexpr int kZero = kGrid.kZero, kLargest = kGrid.kLargest;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.125f;
    const auto low = block.codes<32>(at::qs);
    const auto rests = block.codes(at::qh);
    for (int group = 0; group < 8; ++group) {
      const Words rest = rests[group / 2] >> group % 2 * 16, shift = kGrid.shift(rest, 15);
      const auto lower = points<32>(
          kGrid.points, [&](int i) LSG_LAMBDA { return byte_of(low[group], i) | (rest << 8 >> 3 * i & 0x700); });
      use(32 * group, Bytes<32>::of([&](int i) LSG_LAMBDA { return lower[i] + shift; }),
          odd_multiple(d, rest >> 12 & 7));
    }
  }
};

}  // namespace lsg
