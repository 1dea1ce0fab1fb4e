// For the GGUF types whose codes choose points of a grid. formats/gguf/tables.py gives the grids.
#pragma once
#include "unpacking.hpp"

namespace lsg {

// A block's points, of four or eight weights each. All indices are stored first, so that no lookup waits for its own.
template <typename Point>
class Points {
  static constexpr int kCols = sizeof(Point);

 public:
  // `index(group, i)` chooses the i-th point of a group of 32 columns.
  template <typename Index>
  LSG_INLINE Points(const Point* grid, const Index& index) : grid_(grid) {
    LSG_EACH(group, 8)
      LSG_EACH(i, 32 / kCols) indices_[32 / kCols * group + i] = index(group, i);
    asm("" : "+m"(indices_));  // GCC would extract each lane, which costs more than loading it
  }

  template <int kCount>
  LSG_INLINE Bytes<kCount> from(int col) const {
    Bytes<kCount> found;
    LSG_EACH(i, kCount / kCols) look_up(indices_[col / kCols + i], found.words + i * kCols / 4);
    return found;
  }

 private:
  LSG_INLINE void look_up(const Words& index, Words* to) const {
#ifdef __AVX512F__
    if constexpr (kCols == 4) {
      to[0] = Words(_mm512_i32gather_epi32(Bits(index), grid_, 4));
    } else {
      const Bits first = _mm512_i32gather_epi64(low_half(Bits(index)), grid_, 8);
      const Bits second = _mm512_i32gather_epi64(high_half(Bits(index)), grid_, 8);
      LSG_EACH(odd, 2) to[odd] = Words(_mm512_permutex2var_epi32(first, Bits(Words(lane_numbers()) * 2 + odd), second));
    }
#else
    // AVX2's gather is slower than plain loads on AMD's cores, and on Intel's with the microcode against Downfall.
    auto all = [&](int r) LSG_LAMBDA {
      const Point point = grid_[reinterpret_cast<const uint32_t*>(&index)[r]];
      return in_order(kCols == 4 ? _mm256_set1_epi32(point) : _mm256_set1_epi64x(point));
    };
    auto two = [&](int r) LSG_LAMBDA { return _mm256_blend_epi32(all(r), all(r + 1), kCols == 4 ? 0xAA : 0xCC); };
    auto four = [&](int r) LSG_LAMBDA { return _mm256_blend_epi32(two(r), two(r + 4), 0xF0); };
    if constexpr (kCols == 4) {
      to[0] = Words(_mm256_blend_epi32(four(0), four(2), 0xCC));
    } else {
      const Floats first = as_floats(four(0)), second = as_floats(four(2));
      to[0] = Words(_mm256_shuffle_ps(first, second, 0x88)), to[1] = Words(_mm256_shuffle_ps(first, second, 0xDD));
    }
#endif
  }

  const Point* grid_;
  Words indices_[kBlockCols / kCols];
};

// The `count` bits from bit `first`, as the bits above an index's low byte.
LSG_INLINE Words bits_at_8(Words words, int first, int count) {
  return (first >= 8 ? words >> (first - 8) : words << (8 - first)) & ((1 << count) - 1) << 8;
}

// The levels of `sizes`, each negated if its bit of `signs` is set. The first has bit `first`.
template <int kZero, int kCount>
LSG_INLINE Bytes<kCount> with_signs(const Bytes<kCount>& sizes, Words signs, int first = 0) {
  return Bytes<kCount>::of([&](int i) LSG_LAMBDA {
    const Chars negative = four_masks(signs, first / 4 + i);
    return Words((Chars(sizes[i]) ^ negative) + (uint8_t{kZero} - negative));
  });
}

// Each byte has 7 signs. The eighth makes the count of negative weights even.
LSG_INLINE Words with_eighth_signs(Words sevens) {
  Words parity = sevens ^ sevens << 4;
  parity ^= parity << 2, parity ^= parity << 1;
  return sevens | (parity & each_byte(0x80));
}

// 32 signs, from four times 7 bits.
LSG_INLINE Words packed_signs(Words bits) {
  const Words pairs = (bits & 0x3FFF) | (bits << 2 & 0x3FFF0000);
  return with_eighth_signs((pairs & 0x007F007F) | (pairs << 1 & 0x7F007F00));
}

// The low 4 bits of `bits` stand for an odd multiple of `d`.
LSG_INLINE Floats odd_multiple(Floats d, Words bits) { return d * fma(to_floats(bits & 15), splat(2), splat(1)); }

// IQ1's weights are -1, 0 or 1, plus or minus an eighth. Its levels count eighths, and this grid has the lower ones.
template <int kCount>
struct Eighths {
  static constexpr int kZero = 9, kLargest = 18;
  uint64_t points[kCount] = {};

  constexpr Eighths(const uint64_t (&grid)[kCount]) {
    for (int i = 0; i < kCount; ++i)
      for (int bit = 0; bit < 64; bit += 8) points[i] |= uint64_t(8 * int8_t(grid[i] >> bit) + 8) << bit;
  }

  // What each byte of a point's levels gains, unless bit `bit` of `bits` says minus.
  static LSG_INLINE Words shift(Words bits, int bit) { return ~Words(Ints(bits << (31 - bit)) >> 31) & each_byte(2); }
};

}  // namespace lsg
