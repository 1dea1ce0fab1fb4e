// For the GGUF types whose codes choose points of a grid. formats/gguf/tables.py gives the grids.
#pragma once
#include "unpacking.hpp"

namespace lsg {

// AVX2's gather is slower than plain loads on AMD's cores, and on Intel's with the microcode against Downfall.
#ifndef __AVX512F__
struct Indices {
  LSG_INLINE explicit Indices(Words index) {
    std::memcpy(of_row, &index, sizeof index);
    asm("" : "+m"(of_row));  // GCC would extract each lane, which costs more than loading it
  }
  uint32_t of_row[kLanes];
};
#endif

// A point of four weights.
LSG_INLINE Words point(const uint32_t* grid, Words index) {
#ifdef __AVX512F__
  return Words(_mm512_i32gather_epi32(Bits(index), grid, 4));
#else
  const Indices indices(index);
  auto all = [&](int r) LSG_LAMBDA { return _mm256_set1_epi32(grid[indices.of_row[r]]); };
  auto two = [&](int r) LSG_LAMBDA { return _mm256_blend_epi32(all(r), all(r + 1), 0xAA); };
  auto four = [&](int r) LSG_LAMBDA { return _mm256_blend_epi32(two(r), two(r + 2), 0xCC); };
  return Words(_mm256_blend_epi32(four(0), four(4), 0xF0));
#endif
}

// A point of eight weights.
LSG_INLINE Bytes<8> point(const uint64_t* grid, Words index) {
#ifdef __AVX512F__
  const Bits first = _mm512_i32gather_epi64(low_half(Bits(index)), grid, 8);
  const Bits second = _mm512_i32gather_epi64(high_half(Bits(index)), grid, 8);
  const Words even = Words(lane_numbers()) * 2;
  return {Words(_mm512_permutex2var_epi32(first, Bits(even), second)),
          Words(_mm512_permutex2var_epi32(first, Bits(even + 1), second))};
#else
  const Indices indices(index);
  auto all = [&](int r) LSG_LAMBDA { return _mm256_set1_epi64x(grid[indices.of_row[r]]); };
  auto two = [&](int r) LSG_LAMBDA { return _mm256_blend_epi32(all(r), all(r + 1), 0xCC); };
  auto four = [&](int r) LSG_LAMBDA { return as_floats(_mm256_blend_epi32(two(r), two(r + 4), 0xF0)); };
  const Floats first = four(0), second = four(2);
  return {Words(_mm256_shuffle_ps(first, second, 0x88)), Words(_mm256_shuffle_ps(first, second, 0xDD))};
#endif
}

// kCount weights, from the points that `index(0)`, `index(1)`... choose.
template <int kCount, typename Point, typename Index>
LSG_INLINE Bytes<kCount> points(const Point* grid, const Index& index) {
  Bytes<kCount> result;
  LSG_EACH(i, int{kCount / sizeof(Point)}) {
    const auto found = point(grid, index(i));
    if constexpr (sizeof(Point) == 4) {
      result.words[i] = found;
    } else {
      result.words[2 * i] = found[0], result.words[2 * i + 1] = found[1];
    }
  }
  return result;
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
