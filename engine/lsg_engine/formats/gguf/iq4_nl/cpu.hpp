#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 128, kLargest = 255;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    use(0, levels_of<kZero, LSG_IQ4_NL_LEVELS>(nibbles(block.codes(at::qs))), block.fp16(at::d));
  }
};

}  // namespace lsg
