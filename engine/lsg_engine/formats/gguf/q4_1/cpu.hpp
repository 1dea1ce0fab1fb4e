#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kLargest = 15;
  static constexpr bool kHasOffsets = true;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    use(0, nibbles(block.codes(at::qs)), block.fp16(at::d), block.fp16(at::m));
  }
};

}  // namespace lsg
