#pragma once
#include "formats/int4/cpu.hpp"

namespace lsg {

struct AsymmetricInt4 : Int4 {
  static constexpr bool kHasZeros = true;
  static constexpr int kLowering = 1;  // times the zero point

  static LSG_INLINE __m128i levels() { return _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15); }

  static const Method& choose(int tokens, Precision precision) {
    return choose_for_nibbles<AsymmetricInt4>(tokens, precision);
  }

  static constexpr auto decode_rows = decode_rows_by<NibbleStream<AsymmetricInt4, 2>>;
};

}  // namespace lsg
