// Ways to multiply a group's levels by a token's activations, in integers.
//
// Activations become 16-bit integers with a scale for each group, of 16 or 32. On request they become 8-bit integers.
#pragma once
#include "integers.hpp"

namespace lsg {

// One token's activations for one group.
template <typename Type, int kBytes>
struct Step {
  static constexpr int kCols = Type::kGroupCols;

  uint32_t words[kBytes * kCols / 4];
  uint32_t start;  // from which a sum starts, to take the type's kZero off every level
  float scale, sum;

  LSG_INLINE Bits word(int index) const { return each_lane(words[index]); }
  LSG_INLINE Bits first_sums() const { return Type::kZero ? each_lane(start) : Bits{}; }

  // `totals`, plus the group's share.
  LSG_INLINE Floats added(Floats totals, Bits sums, Floats weight_scale, Floats offset) const {
    if constexpr (Type::kHasOffsets) totals = fma(offset, splat(sum), totals);
    return fma(to_floats(Words(sums)) * weight_scale, splat(scale), totals);
  }

  // `put(col, shorts)` stores the 16 integers from `col`.
  template <typename Put>
  LSG_INLINE void quantize(const float* from, const Put& put) {
    constexpr float kLargest = kBytes == 2 ? 127 * 256 : 127;
    const float most = largest_size<kCols>(from);
    __m256i sums = {};
    LSG_EACH(i, kCols / 16) put(16 * i, rounded_shorts(from + 16 * i, kLargest / most, sums));
    const int32_t total = _mm_cvtsi128_si32(reduced(sums, [](__m128i a, __m128i b) { return _mm_add_epi32(a, b); }));
    start = uint32_t(total) * -Type::kZero, scale = most * (1 / kLargest), sum = total * scale;
  }
};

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
      sums = add_bytes(sums, levels_[i], x.words[i]);
      if constexpr (kBytes == 2) high = add_bytes(high, levels_[i], x.words[kWords + i]);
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

  static LSG_INLINE void prepare(const float* from, Step& step) {
    step.quantize(from, [&](int col, __m256i shorts) LSG_LAMBDA {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(step.words + col / 2), even_and_odd_pairs(shorts));
    });
  }

  LSG_INLINE explicit ShortProducts(const Bytes<Type::kGroupCols>& levels) {
    LSG_EACH(i, kWords / 2)
      pairs_[2 * i] = Bits(levels[i] & 0x00FF00FF), pairs_[2 * i + 1] = LSG_SIMD(srli_epi16)(Bits(levels[i]), 8);
  }

  LSG_INLINE Bits times(const Step& x) const {
    Bits sums = x.first_sums();
    LSG_EACH(i, kWords / 2)
      LSG_EACH(odd, 2) sums = add_shorts(sums, pairs_[2 * i + odd], x.word(2 * i + odd));
    return sums;
  }

 private:
  Bits pairs_[kWords];
};

}  // namespace lsg
