#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 16, kLargest = 31;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    use(0, with_fifth_bits(nibbles(block.codes(at::qs)), block.four_bytes(at::qh)), block.fp16(at::d));
  }
};

}  // namespace lsg
