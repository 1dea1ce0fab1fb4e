#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 43, kLargest = 86;
  static constexpr uint64_t kGrid[] = {LSG_IQ2_XXS_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.125f;
    const auto codes = block.codes<64>(at::qs);
    const Points<uint64_t> sizes(kGrid, [&](int group, int i) LSG_LAMBDA { return byte_of(codes[2 * group], i); });
    for (int group = 0; group < 8; ++group) {
      const Words rest = codes[2 * group + 1];
      use(32 * group, with_signs<kZero>(sizes.from<32>(32 * group), packed_signs(rest)), odd_multiple(d, rest >> 28));
    }
  }
};

}  // namespace lsg
