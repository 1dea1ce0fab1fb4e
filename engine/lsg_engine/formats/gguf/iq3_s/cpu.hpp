#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 15, kLargest = 30;
  static constexpr uint32_t kGrid[] = {LSG_IQ3_S_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d);
    const auto signs = block.codes<32>(at::signs);
    for (int pair = 0; pair < 4; ++pair) {
      const auto low = block.codes(at::qs + 16 * pair);
      const Words high = block.two_bytes(at::qh + 2 * pair) << 8, scales = block.byte(at::scales + pair);
      LSG_EACH(odd, 2) {
        const auto sizes = points<32>(kGrid, [&](int i) LSG_LAMBDA {
          return byte_of(low[2 * odd + i / 4], i % 4) | (high >> (8 * odd + i) & 0x100);
        });
        use(64 * pair + 32 * odd, with_signs<kZero>(sizes, signs[2 * pair + odd]), odd_multiple(d, scales >> 4 * odd));
      }
    }
  }
};

}  // namespace lsg
