#pragma once
#include "cpu/native/choose.hpp"
#include "cpu/native/nibble_stream.hpp"

namespace lsg {

struct Nvfp4 {
  static constexpr float kFactor = 0.5f * 256;
  static constexpr int kScaleBytes = 1, kBlockCols = 16;
  static constexpr bool kHasZeros = false;

  static LSG_INLINE __m128i levels() { return e2m1_levels(); }

  static LSG_INLINE void load_scales(const Matrix&, const char* scales, Floats& first, Floats& second) {
    load_e4m3(scales, first, second);
  }

  static const Method& choose(int tokens, bool half) {
    return stream_or_panel<NibbleStream<Nvfp4>, kMostNibbleTokens>(tokens, half);
  }
};

}  // namespace lsg
