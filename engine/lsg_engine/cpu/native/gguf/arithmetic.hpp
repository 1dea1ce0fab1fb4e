// Ways to multiply a group's levels by a token's activations, in integers.
//
// Activations become 16-bit integers with a scale for each group, of 16 or 32. On request they become 8-bit integers.
#pragma once
#include <climits>

#include "block.hpp"

namespace lsg {

#ifdef __AVX512VNNI__
constexpr bool kHasVnni = true;
#else
constexpr bool kHasVnni = false;
#endif

// One token's activations for one group.
template <typename Type, int kBytes>
struct Step {
  static constexpr int kCols = Type::kGroupCols;

  uint32_t words[kBytes * kCols / 4];
  uint32_t start;  // from which a sum starts, to take the type's kZero off every level
  float scale, sum;

  LSG_INLINE Bits word(int index) const { return Bits(Words{} + words[index]); }
  LSG_INLINE Bits first_sums() const { return Type::kZero ? Bits(Words{} + start) : Bits{}; }

  // `totals`, plus the group's share.
  LSG_INLINE Floats added(Floats totals, Bits sums, Floats weight_scale, Floats offset) const {
    if constexpr (Type::kHasOffsets) totals = fma(offset, splat(sum), totals);
    return fma(to_floats(Words(sums)) * weight_scale, splat(scale), totals);
  }

  // `put(col, shorts)` stores the 16 integers from `col`.
  template <typename Put>
  LSG_INLINE void quantize(const float* from, const Put& put) {
    constexpr float kLargest = kBytes == 2 ? 127 * 256 : 127;
    // Compared as integers, a NaN or an infinity is the largest, and so reaches the scale.
    __m256i largest = _mm256_castps_si256(_mm256_set1_ps(1e-20f));
    LSG_EACH(i, kCols / 8)
      largest =
          _mm256_max_epi32(largest, _mm256_castps_si256(_mm256_loadu_ps(from + 8 * i)) & _mm256_set1_epi32(INT_MAX));
    const float most = _mm_castsi128_ps(reduced(largest, [](__m128i a, __m128i b) { return _mm_max_epi32(a, b); }))[0];
    const __m256 gain = _mm256_set1_ps(kLargest / most);
    __m256i sums = {};
    LSG_EACH(i, kCols / 16) {
      const __m256i first = _mm256_cvtps_epi32(_mm256_loadu_ps(from + 16 * i) * gain);
      const __m256i second = _mm256_cvtps_epi32(_mm256_loadu_ps(from + 16 * i + 8) * gain);
      sums = _mm256_add_epi32(sums, _mm256_add_epi32(first, second));
      put(16 * i, _mm256_permute4x64_epi64(_mm256_packs_epi32(first, second), 0xD8));
    }
    const int32_t total = _mm_cvtsi128_si32(reduced(sums, [](__m128i a, __m128i b) { return _mm_add_epi32(a, b); }));
    start = uint32_t(total) * -Type::kZero, scale = most * (1 / kLargest), sum = total * scale;
  }

 private:
  template <typename Combine>
  static LSG_INLINE __m128i reduced(__m256i eight, const Combine& combine) {
    const __m128i four = combine(_mm256_castsi256_si128(eight), _mm256_extracti128_si256(eight, 1));
    const __m128i two = combine(four, _mm_shuffle_epi32(four, 0x4E));
    return combine(two, _mm_shuffle_epi32(two, 0xB1));
  }
};

// Keeps GCC from reordering a chain of sums, which would hold all of its products in registers at once.
LSG_INLINE Bits in_order(Bits sums) {
  asm("" : "+v"(sums));
  return sums;
}

// Levels stay bytes. An activation is one signed byte, or a low and a high byte.
template <typename Type, int kBytes>
struct ByteProducts {
  using Step = lsg::Step<Type, kBytes>;
  static constexpr int kWords = Type::kGroupCols / 4;
  // Without VNNI, the products of this many vectors add up in 16 bits.
  static constexpr int kRun = INT16_MAX / (Type::kLargest * 2 * 128);
  static_assert(kHasVnni || kRun);

  static LSG_INLINE void prepare(const float* from, Step& step) {
    step.quantize(from, [&](int col, __m256i shorts) LSG_LAMBDA {
      const __m256i low = _mm256_srai_epi16(_mm256_slli_epi16(shorts, 8), 8);
      const __m256i high = _mm256_srai_epi16(_mm256_sub_epi16(shorts, low), 8);
      const __m256i both = _mm256_permute4x64_epi64(_mm256_packs_epi16(low, high), 0xD8);
      LSG_EACH(part, kBytes)
        _mm_storeu_si128(reinterpret_cast<__m128i*>(step.words + part * kWords + col / 4),
                         part ? _mm256_extracti128_si256(both, 1) : _mm256_castsi256_si128(both));
    });
  }

  LSG_INLINE explicit ByteProducts(const Bytes<Type::kGroupCols>& levels) : levels_(levels) {}

  LSG_INLINE Bits times(const Step& x) const {
    Bits sums = x.first_sums();
#ifdef __AVX512VNNI__
    Bits high = {};
    LSG_EACH(i, kWords) {
      sums = _mm512_dpbusd_epi32(sums, Bits(levels_[i]), x.word(i));
      if constexpr (kBytes == 2) high = _mm512_dpbusd_epi32(high, Bits(levels_[i]), x.word(kWords + i));
    }
    return kBytes == 2 ? _mm512_add_epi32(sums, _mm512_slli_epi32(high, 8)) : sums;
#else
    Bits runs[kBytes];
    LSG_EACH(i, kWords)
      LSG_EACH(part, kBytes) {
        const Bits pairs = LSG_SIMD(maddubs_epi16)(Bits(levels_[i]), x.word(part * kWords + i));
        runs[part] = in_order(i % kRun ? LSG_SIMD(add_epi16)(runs[part], pairs) : pairs);
        if ((i + 1) % kRun && i + 1 < kWords) continue;
        sums = LSG_SIMD(add_epi32)(sums, LSG_SIMD(madd_epi16)(runs[part], LSG_SIMD(set1_epi16)(part ? 256 : 1)));
      }
    return sums;
#endif
  }

 private:
  const Bytes<Type::kGroupCols> levels_;
};

// Levels are widened to 16 bits, for types whose byte products would overflow.
template <typename Type>
struct ShortProducts {
  using Step = lsg::Step<Type, 2>;
  static constexpr int kWords = Type::kGroupCols / 2;

  // Of each four columns, one word has the even two, and the next has the odd two.
  static LSG_INLINE void prepare(const float* from, Step& step) {
    step.quantize(from, [&](int col, __m256i shorts) LSG_LAMBDA {
      const __m128i order = _mm_setr_epi8(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(step.words + col / 2),
                          _mm256_shuffle_epi8(shorts, _mm256_broadcastsi128_si256(order)));
    });
  }

  static LSG_INLINE Bits add(Bits sums, Bits weights, Bits x) {
#ifdef __AVX512VNNI__
    return _mm512_dpwssd_epi32(sums, weights, x);
#else
    return in_order(LSG_SIMD(add_epi32)(sums, LSG_SIMD(madd_epi16)(weights, x)));
#endif
  }

  LSG_INLINE explicit ShortProducts(const Bytes<Type::kGroupCols>& levels) { set(levels); }

  LSG_INLINE void set(const Bytes<Type::kGroupCols>& levels) {
    LSG_EACH(i, kWords / 2)
      pairs[2 * i] = Bits(levels[i] & 0x00FF00FF), pairs[2 * i + 1] = LSG_SIMD(srli_epi16)(Bits(levels[i]), 8);
  }

  LSG_INLINE Bits times(const Step& x) const {
    Bits sums = x.first_sums();
    LSG_EACH(i, kWords / 2)
      LSG_EACH(odd, 2) sums = add(sums, pairs[2 * i + odd], x.word(2 * i + odd));
    return sums;
  }

  Bits pairs[kWords];
};

}  // namespace lsg
