#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 43, kLargest = 86;
  static constexpr uint64_t kGrid[] = {LSG_IQ2_S_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.125f;
    const auto low = block.codes<32>(at::qs), signs = block.codes<32>(at::signs);
    const auto high_and_scales = block.codes(at::qh);
    for (int pair = 0; pair < 8; ++pair) {
      const Words high = byte_of(high_and_scales[pair / 4], pair % 4),
                  scales = high_and_scales[2 + pair / 4] >> pair % 4 * 8;
      LSG_EACH(odd, 2) {
        const auto sizes = points<16>(kGrid, [&](int i) LSG_LAMBDA {
          return byte_of(low[pair], 2 * odd + i) | (high << (8 - 4 * odd - 2 * i) & 0x300);
        });
        use(32 * pair + 16 * odd, with_signs<kZero>(sizes, signs[pair], 16 * odd), odd_multiple(d, scales >> 4 * odd));
      }
    }
  }
};

}  // namespace lsg
