// Vector operations at the width that the library is compiled for: AVX2, or AVX-512.
#pragma once
#include <immintrin.h>

#include <cstdint>
#include <cstring>
#include <initializer_list>

#define LSG_INLINE inline __attribute__((always_inline))
#define LSG_LAMBDA __attribute__((always_inline))
#define LSG_EACH(index, count) _Pragma("GCC unroll 8") for (int index = 0; index < count; ++index)

namespace lsg {

// `spread` gives each lane from[index], for indices below kLanes / 2.
#ifdef __AVX512F__
constexpr int kLanes = 16;
using Floats = __m512;
using Bits = __m512i;
#define LSG_SIMD(name) _mm512_##name

LSG_INLINE Bits load_bits(const void* from) { return _mm512_loadu_si512(from); }
LSG_INLINE Bits repeat_16_bytes(__m128i bytes) { return _mm512_broadcast_i32x4(bytes); }
LSG_INLINE Floats spread(const float* from, Bits index) {
  return _mm512_permutexvar_ps(index, _mm512_castps256_ps512(_mm256_loadu_ps(from)));
}
LSG_INLINE Floats gather(const float* from, Bits index) { return _mm512_i32gather_ps(index, from, 4); }
LSG_INLINE Bits load_first_words(const void* from, int count) {
  return _mm512_maskz_loadu_epi32((1 << count) - 1, from);
}
LSG_INLINE __m256 fold(Floats v) { return _mm512_castps512_ps256(v) + _mm512_extractf32x8_ps(v, 1); }
LSG_INLINE __m256i load_shorts(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }
LSG_INLINE __m128i load_bytes(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }
LSG_INLINE __m256i low_half(Bits v) { return _mm512_castsi512_si256(v); }
LSG_INLINE __m256i high_half(Bits v) { return _mm512_extracti64x4_epi64(v, 1); }
#else
constexpr int kLanes = 8;
using Floats = __m256;
using Bits = __m256i;
#define LSG_SIMD(name) _mm256_##name

LSG_INLINE Bits load_bits(const void* from) { return _mm256_loadu_si256(static_cast<const Bits*>(from)); }
LSG_INLINE Bits repeat_16_bytes(__m128i bytes) { return _mm256_broadcastsi128_si256(bytes); }
LSG_INLINE Floats spread(const float* from, Bits index) {
  return _mm256_permutevar_ps(_mm256_broadcast_ps(reinterpret_cast<const __m128*>(from)), index);
}
LSG_INLINE Floats gather(const float* from, Bits index) { return _mm256_i32gather_ps(from, index, 4); }
LSG_INLINE Bits load_first_words(const void* from, int count) {
  Bits mask = _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  return _mm256_maskload_epi32(static_cast<const int*>(from), mask);
}
LSG_INLINE __m256 fold(Floats v) { return v; }
LSG_INLINE __m128i load_shorts(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }
LSG_INLINE __m128i load_bytes(const void* from) { return _mm_loadl_epi64(static_cast<const __m128i*>(from)); }
LSG_INLINE __m128i low_half(Bits v) { return _mm256_castsi256_si128(v); }
LSG_INLINE __m128i high_half(Bits v) { return _mm256_extracti128_si256(v, 1); }
#endif

LSG_INLINE Floats load(const float* from) { return LSG_SIMD(loadu_ps)(from); }
LSG_INLINE void store(float* to, Floats v) { LSG_SIMD(storeu_ps)(to, v); }
LSG_INLINE Floats splat(float value) { return LSG_SIMD(set1_ps)(value); }
LSG_INLINE Floats fma(Floats a, Floats b, Floats c) { return LSG_SIMD(fmadd_ps)(a, b, c); }
// Both functions pass on a NaN in `v`.
LSG_INLINE Floats at_most(Floats v, Floats limit) { return LSG_SIMD(min_ps)(limit, v); }
LSG_INLINE Floats at_least(Floats v, Floats limit) { return LSG_SIMD(max_ps)(limit, v); }
LSG_INLINE Floats as_floats(Bits v) { return reinterpret_cast<Floats>(v); }

LSG_INLINE Bits lane_numbers() {
  static constexpr int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load_bits(numbers);
}

LSG_INLINE Floats load_bf16(const void* from) {
  return as_floats(LSG_SIMD(slli_epi32)(LSG_SIMD(cvtepu16_epi32)(load_shorts(from)), 16));
}
LSG_INLINE Floats load_fp16(const void* from) { return LSG_SIMD(cvtph_ps)(load_shorts(from)); }

// 2 * kLanes E4M3 numbers, each divided by 256: moved into FP16's fields, they lack only the exponent's bias.
LSG_INLINE void load_e4m3(const void* from, Floats& first, Floats& second) {
  Bits halves = LSG_SIMD(slli_epi16)(LSG_SIMD(cvtepi8_epi16)(load_shorts(from)), 7) & LSG_SIMD(set1_epi16)(-0x4001);
  first = LSG_SIMD(cvtph_ps)(low_half(halves));
  second = LSG_SIMD(cvtph_ps)(high_half(halves));
}

#ifdef __AVX512BF16__
LSG_INLINE Bits to_bf16(Floats first, Floats second) {
  return reinterpret_cast<Bits>(_mm512_cvtne2ps_pbh(second, first));
}
LSG_INLINE Bits to_bf16(const float* from) { return to_bf16(load(from), load(from + 16)); }
LSG_INLINE Floats add_pairs(Floats sums, Bits a, Bits b) {
  return _mm512_dpbf16_ps(sums, reinterpret_cast<__m512bh>(a), reinterpret_cast<__m512bh>(b));
}
#endif

LSG_INLINE __m128 sum_each(Floats a, Floats b, Floats c, Floats d) {
  __m256 sums = _mm256_hadd_ps(_mm256_hadd_ps(fold(a), fold(b)), _mm256_hadd_ps(fold(c), fold(d)));
  return _mm256_castps256_ps128(sums) + _mm256_extractf128_ps(sums, 1);
}

// Relative error below 3e-7.
LSG_INLINE Floats exp(Floats x) {
  x = at_most(at_least(x, splat(-87)), splat(88));
  Bits exponent = LSG_SIMD(cvtps_epi32)(x * 1.44269504f);
  Floats whole = LSG_SIMD(cvtepi32_ps)(exponent);
  Floats rest = fma(whole, splat(2.12194440e-4f), fma(whole, splat(-0.693359375f), x));
  Floats series = splat(1.f / 720);
  for (float term : {1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1.f, 1.f}) series = fma(series, rest, splat(term));
  return series * as_floats(LSG_SIMD(slli_epi32)(LSG_SIMD(add_epi32)(exponent, LSG_SIMD(set1_epi32)(127)), 23));
}

// The last bytes of a row, with zeros after them, so that no load passes the row's end.
template <int kSize>
struct Padded {
  alignas(64) char bytes[kSize] = {};
  Padded() = default;
  Padded(const void* from, size_t count) { std::memcpy(bytes, from, count); }
};

using Words = uint32_t __attribute__((vector_size(4 * kLanes)));

// Rounds to FP16 or to BF16, and stores no more than `most` lanes.
LSG_INLINE void store_16_bits(uint16_t* to, Floats v, bool half, int most = kLanes) {
  using Shorts = uint16_t __attribute__((vector_size(2 * kLanes)));
  const Words bits = Words(v);
  const Shorts rounded =
      half ? Shorts(LSG_SIMD(cvtps_ph)(v, _MM_FROUND_TO_NEAREST_INT))
           : __builtin_convertvector(v != v ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16, Shorts);
  most >= kLanes ? std::memcpy(to, &rounded, sizeof rounded) : std::memcpy(to, &rounded, 2 * most);
}

constexpr int64_t round_up(int64_t value, int64_t step) { return (value + step - 1) / step * step; }

}  // namespace lsg
