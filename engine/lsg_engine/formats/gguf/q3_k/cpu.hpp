#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 4, kLargest = 7, kLargestScale = 32;
  static constexpr bool kHasNegativeScales = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d);
    const Words top = block.four_bytes(at::scales + 8);
    const auto scales = Bytes<16>::of([&](int i) LSG_LAMBDA {
      const Words low = bits_of(block.four_bytes(at::scales + i % 2 * 4), i / 2 * 4, 4);
      return Words(Chars(low | bits_of(top, 2 * i, 2, 4)) - 32);
    });
    const auto high = block.codes<32>(at::hmask);
    LSG_EACH(half, 2) {
      const auto low = block.codes<32>(at::qs + 32 * half);
      LSG_EACH(side, 2)
        LSG_EACH(run, 4) {
          const int group = 8 * half + 2 * run + side;
          use(16 * group, low.part(side).bits(2 * run, 2) | high.part(side).bits(4 * half + run, 1, 2),
              Multiple{d, scales[group / 4], group % 4});
        }
    }
  }
};

}  // namespace lsg
