#pragma once
#include "cpu/native/nibble_stream.hpp"

namespace lsg {

struct Nvfp4 {
  static constexpr float kFactor = 0.5f * 256;
  static constexpr int kScaleBytes = 1, kBlockCols = 16, kLowering = 0;
  static constexpr bool kHasZeros = false;

  static LSG_INLINE __m128i levels() { return e2m1_levels(); }

  static LSG_INLINE void load_scales(const Matrix&, const char* scales, Floats& first, Floats& second) {
    load_e4m3(scales, first, second);
  }

  static const Method& choose(int tokens, Precision precision) { return choose_for_nibbles<Nvfp4>(tokens, precision); }

  static constexpr auto decode_rows = decode_rows_by<NibbleStream<Nvfp4, 2>>;
};

}  // namespace lsg
