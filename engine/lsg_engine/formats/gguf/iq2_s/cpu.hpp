#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 43, kLargest = 86;
  static constexpr uint64_t kGrid[] = {LSG_IQ2_S_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.125f;
    const auto low = block.codes<32>(at::qs);
    const auto high_and_scales = block.codes(at::qh);
    const Points<uint64_t> sizes(kGrid, [&](int group, int i) LSG_LAMBDA {
      return byte_of(low[group], i) | bits_at_8(high_and_scales[group / 4], group % 4 * 8 + 2 * i, 2);
    });
    const auto signs = block.codes<32>(at::signs);
    for (int group = 0; group < 8; ++group) {
      const Words scales = high_and_scales[2 + group / 4] >> group % 4 * 8;
      LSG_EACH(odd, 2) {
        const int col = 32 * group + 16 * odd;
        use(col, with_signs<kZero>(sizes.from<16>(col), signs[group], 16 * odd), odd_multiple(d, scales >> 4 * odd));
      }
    }
  }
};

}  // namespace lsg
