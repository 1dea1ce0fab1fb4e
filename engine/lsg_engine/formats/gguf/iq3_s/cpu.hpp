#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 15, kLargest = 30;
  static constexpr uint32_t kGrid[] = {LSG_IQ3_S_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d);
    const auto low = block.codes<64>(at::qs);
    const Points<uint32_t> sizes(kGrid, [&](int group, int i) LSG_LAMBDA {
      return byte_of(low[2 * group + i / 4], i % 4) |
             bits_at_8(block.two_bytes(at::qh + group / 2 * 2), group % 2 * 8 + i, 1);
    });
    const auto signs = block.codes<32>(at::signs);
    const Words scales = block.four_bytes(at::scales);
    for (int group = 0; group < 8; ++group)
      use(32 * group, with_signs<kZero>(sizes.from<32>(32 * group), signs[group]),
          odd_multiple(d, scales >> 4 * group));
  }
};

}  // namespace lsg
