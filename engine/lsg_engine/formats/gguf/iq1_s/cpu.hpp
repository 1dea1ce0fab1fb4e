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
    const Points<uint64_t> points(kGrid.points, [&](int group, int i) LSG_LAMBDA {
      return byte_of(low[group], i) | bits_at_8(rests[group / 2], group % 2 * 16 + 3 * i, 3);
    });
    for (int group = 0; group < 8; ++group) {
      const Words rest = rests[group / 2] >> group % 2 * 16, shift = kGrid.shift(rest, 15);
      const Bytes<32> lower = points.from<32>(32 * group);
      use(32 * group, Bytes<32>::of([&](int i) LSG_LAMBDA { return lower[i] + shift; }),
          odd_multiple(d, rest >> 12 & 7));
    }
  }
};

}  // namespace lsg
