#pragma once
#include "cpu/native/nibble_stream.hpp"

namespace lsg {

struct Int4 {
  static constexpr float kFactor = 1;
  static constexpr int kScaleBytes = 2, kLowering = 8;
  static constexpr bool kHasZeros = false;

  static LSG_INLINE __m128i levels() { return _mm_setr_epi8(-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7); }

  static LSG_INLINE void load_scales(const Matrix& matrix, const char* scales, Floats& first, Floats& second) {
    first = matrix.half_scales ? load_fp16(scales) : load_bf16(scales);
    second = matrix.half_scales ? load_fp16(scales + 2 * kLanes) : load_bf16(scales + 2 * kLanes);
  }

  static const Method& choose(int tokens, Precision precision) { return choose_for_nibbles<Int4>(tokens, precision); }

  static constexpr auto decode_rows = decode_rows_by<NibbleStream<Int4, 2>>;
};

}  // namespace lsg
