// What all ways of multiplying share: rounding activations to integers, and adding up their products.
#pragma once
#include <climits>

#include "block.hpp"

namespace lsg {

#ifdef __AVX512VNNI__
constexpr bool kHasVnni = true;
#else
constexpr bool kHasVnni = false;
#endif

// How far a level can be from the type's zero.
template <typename Type>
constexpr int kLargestSize = std::max(Type::kZero, Type::kLargest - Type::kZero);

LSG_INLINE Bits each_lane(uint32_t word) { return Bits(Words{} + word); }

// Keeps GCC from reordering a chain of sums, which would hold all of its products in registers at once.
LSG_INLINE Bits in_order(Bits sums) {
  asm volatile("" : "+v"(sums));
  return sums;
}

// `sums`, plus the products of each lane's two 16-bit integers.
LSG_INLINE Bits add_shorts(Bits sums, Bits first, Bits second) {
#ifdef __AVX512VNNI__
  asm("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(first), "v"(second));  // the intrinsic makes GCC 12 copy the sums twice
  return sums;
#else
  return in_order(LSG_SIMD(add_epi32)(sums, LSG_SIMD(madd_epi16)(first, second)));
#endif
}

#ifdef __AVX512VNNI__
// `sums`, plus the products of each lane's four levels with the signed bytes of `x`. GCC would load `x` separately.
LSG_INLINE Bits add_bytes(Bits sums, Words levels, const uint32_t& x) {
  asm volatile("vpdpbusd %2%{1to16%}, %1, %0" : "+v"(sums) : "v"(levels), "m"(x));
  return sums;
}
#endif

template <typename Combine>
LSG_INLINE __m128i reduced(__m256i eight, const Combine& combine) {
  const __m128i four = combine(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
  const __m128i two = combine(four, _mm_shuffle_epi32(four, 0x4E));
  return combine(two, _mm_shuffle_epi32(two, 0xB1));
}

LSG_INLINE float sum_of(__m256 eight) {
  return __m128(reduced(__m256i(eight), [](__m128i a, __m128i b) { return __m128i(__m128(a) + __m128(b)); }))[0];
}

// Eight floats without their signs.
LSG_INLINE __m256i sizes_of(const float* from) { return __m256i(_mm256_loadu_ps(from)) & _mm256_set1_epi32(INT_MAX); }

// Never 0. Compared as integers, a NaN or an infinity is the largest, and so reaches the scale.
template <int kCount>
LSG_INLINE float largest_size(const float* from) {
  __m256i largest = __m256i(_mm256_set1_ps(1e-20f));
  LSG_EACH(i, kCount / 8) largest = _mm256_max_epi32(largest, sizes_of(from + 8 * i));
  return __m128(reduced(largest, [](__m128i a, __m128i b) { return _mm_max_epi32(a, b); }))[0];
}

// 16 floats times `gain`, as 16-bit integers. They are also added to the lanes of `sums`.
LSG_INLINE __m256i rounded_shorts(const float* from, float gain, __m256i& sums) {
  const __m256i first = _mm256_cvtps_epi32(_mm256_loadu_ps(from) * gain);
  const __m256i second = _mm256_cvtps_epi32(_mm256_loadu_ps(from + 8) * gain);
  sums = _mm256_add_epi32(sums, _mm256_add_epi32(first, second));
  return _mm256_permute4x64_epi64(_mm256_packs_epi32(first, second), 0xD8);
}

// Of each four 16-bit integers, one word gets the even two, and the next gets the odd two.
LSG_INLINE __m256i even_and_odd_pairs(__m256i shorts) {
  const __m128i order = _mm_setr_epi8(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15);
  return _mm256_shuffle_epi8(shorts, _mm256_broadcastsi128_si256(order));
}

}  // namespace lsg
