#pragma once
#include "cpu/native/gguf/grids.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 62, kLargest = 124;
  static constexpr uint32_t kGrid[] = {LSG_IQ3_XXS_GRID};

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const Floats d = block.fp16(at::d) * 0.25f;
    const auto codes = block.codes<64>(at::qs);
    const Points<uint32_t> sizes(kGrid,
                                 [&](int group, int i) LSG_LAMBDA { return byte_of(codes[2 * group + i / 4], i % 4); });
    const auto signs_and_scales = block.codes<32>(at::scales);
    for (int group = 0; group < 8; ++group) {
      const Words rest = signs_and_scales[group];
      use(32 * group, with_signs<kZero>(sizes.from<32>(32 * group), packed_signs(rest)), odd_multiple(d, rest >> 28));
    }
  }
};

}  // namespace lsg
