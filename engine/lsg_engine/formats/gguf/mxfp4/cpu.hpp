#pragma once
#include "cpu/native/gguf/unpacking.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 12, kLargest = 24;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    // The levels are doubled, so the scale is halved, which makes the two lowest scales subnormal.
    const Words e = block.byte(at::e), scale = e < 2 ? (e + 1) << 21 : (e - 1) << 23;
    use(0, levels_of<kZero, LSG_MXFP4_LEVELS>(nibbles(block.codes(at::qs))), Floats(scale));
  }
};

}  // namespace lsg
