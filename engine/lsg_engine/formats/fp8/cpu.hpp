#pragma once
#include "as_bf16.hpp"
#include "cpu/native/choose.hpp"
#include "cpu/native/float_stream.hpp"

namespace lsg {

#if defined(LSG_AMD) && !defined(__AVX512F__)
// Shifts alone move a code into a float's fields, at half the cost of a conversion. It is then 2^120 too small, and
// may be subnormal, which AMD's cores multiply at full speed and Intel's do not.
struct ShiftedFp8 {
  static constexpr int kBytes = 1, kVectors = 4;
  static constexpr float kGain = 0x1p64f, kFactor = 0x1p56f;
  static constexpr bool kScaled = true;

  // out[v] has every fourth code, from the v-th.
  static LSG_INLINE void load(const char* codes, Floats (&out)[kVectors]) {
    const Bits bytes = load_bits(codes), fields = _mm256_set1_epi32(0x87F00000);
    const Bits even = _mm256_maddubs_epi16(_mm256_set1_epi16(16), bytes), odd = _mm256_srai_epi16(bytes, 4);
    out[0] = as_floats(_mm256_slli_epi32(even, 16) & fields), out[1] = as_floats(_mm256_slli_epi32(odd, 16) & fields);
    out[2] = as_floats(even & fields), out[3] = as_floats(odd & fields);
  }
};

struct ShiftedFp8Stream : FloatStream<ShiftedFp8> {
  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    for (int token = 0; token < tokens; ++token) {
      float* out = reinterpret_cast<float*>(prepared + prepared_bytes(token, cols));
      for (int col = 0; col < cols; col += kStep)
        LSG_EACH(v, 4)
          store(out + col + v * kLanes,
                gather(rows[token] + col + v, _mm256_slli_epi32(lane_numbers(), 2)) * ShiftedFp8::kGain);
    }
  }
};
#endif

struct Fp8 {
  static constexpr int kBytes = 1, kVectors = 2;
  static constexpr float kFactor = 256;
  static constexpr bool kScaled = true;

  static LSG_INLINE void load(const char* codes, Floats (&out)[kVectors]) { load_e4m3(codes, out[0], out[1]); }

  static const Method& choose(int tokens, Precision precision) {
#if defined(LSG_AMD) && !defined(__AVX512F__)
    if (tokens <= 4) return method_of<ShiftedFp8Stream>;
#endif
#ifdef __AVX512BF16__
    if (!precision.half && tokens <= 4) return method_of<Fp8AsBf16>;
#endif
    return stream_or_panel<FloatStream<Fp8>, 4>(tokens, precision);
  }

  static constexpr auto decode_rows = decode_rows_by<FloatStream<Fp8>>;
};

}  // namespace lsg
