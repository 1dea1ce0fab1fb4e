#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kGroupCols = 16, kZero = 4, kLargest = 7;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d);
    const Words top = block.four_bytes(at::scales + 8);
    const auto scales = Bytes<16>::of([&](int i) LSG_LAMBDA {
      const Words low = block.four_bytes(at::scales + i % 2 * 4) >> i / 2 * 4 & each_byte(15);
      return Words(Chars(low | (top >> 2 * i & each_byte(3)) << 4) - 32);
    });
    for (int side = 0; side < 2; ++side) {
      const auto high = block.codes(at::hmask + 16 * side);
      LSG_EACH(half, 2) {
        const auto low = block.codes(at::qs + 32 * half + 16 * side);
        LSG_EACH(run, 4) {
          const Floats scale = d * to_floats(signed_byte_of(scales[2 * half + run / 2] >> 8 * side, run % 2 * 2));
          use(128 * half + 32 * run + 16 * side, low.bits(2 * run, 2) | high.bits(4 * half + run, 1, 2), scale);
        }
      }
    }
  }
};

}  // namespace lsg
