#pragma once
#include "cpu/native/nibble_stream.hpp"

namespace lsg {

struct Mxfp4 {
  static constexpr float kFactor = 0.5f;
  static constexpr int kScaleBytes = 1, kBlockCols = 32, kLowering = 0;
  static constexpr bool kHasZeros = false;

  static LSG_INLINE __m128i levels() { return e2m1_levels(); }

  static LSG_INLINE void load_scales(const Matrix&, const char* scales, Floats& first, Floats& second) {
    auto power = [](const char* from) {
      return as_floats(LSG_SIMD(slli_epi32)(LSG_SIMD(cvtepu8_epi32)(load_bytes(from)), 23));
    };
    first = power(scales), second = power(scales + kLanes);
  }

  static const Method& choose(int tokens, Precision precision) { return choose_for_nibbles<Mxfp4>(tokens, precision); }

  static constexpr auto decode_rows = decode_rows_by<NibbleStream<Mxfp4, 2>>;
};

}  // namespace lsg
