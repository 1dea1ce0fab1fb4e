#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kLargest = 31;
  static constexpr bool kHasOffsets = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const auto levels = with_fifth_bits(nibbles(block.codes(at::qs)), block.four_bytes(at::qh));
    use(0, levels, block.fp16(at::d), block.fp16(at::m));
  }
};

}  // namespace lsg
