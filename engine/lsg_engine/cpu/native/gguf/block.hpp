// A block of a GGUF type, read from kLanes rows at once: each lane of a vector belongs to one row.
//
// So a type's decoder reads like code for a single row, at any vector width, and no sum ever crosses lanes.
#pragma once
#include "cpu/native/prefetch.hpp"

namespace lsg {

// Python states the type's sizes, and where each field lies in its plane.
constexpr int kBlockCols = LSG_BLOCK_COLS, kCodeBytes = LSG_CODE_BYTES, kScaleBytes = LSG_SCALE_BYTES;
namespace at {
enum { LSG_FIELDS };
}

using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Chars = uint8_t __attribute__((vector_size(4 * kLanes)));

constexpr uint32_t each_byte(uint32_t value) { return value * 0x01010101; }
LSG_INLINE Floats to_floats(Words whole) { return LSG_SIMD(cvtepi32_ps)(Bits(whole)); }
LSG_INLINE Words shuffle(Words bytes, Words index) { return Words(LSG_SIMD(shuffle_epi8)(Bits(bytes), Bits(index))); }
LSG_INLINE Words repeated(__m128i bytes) { return Words(repeat_16_bytes(bytes)); }
// For `shuffle`: where each lane begins, in all of the lane's bytes.
LSG_INLINE Words lane_starts() { return repeated(_mm_setr_epi32(0, each_byte(4), each_byte(8), each_byte(12))); }
LSG_INLINE Words byte_of(Words words, int index) {
  return index == 0 ? words & 255 : index == 3 ? words >> 24 : shuffle(words, (lane_starts() + index) | 0x80808000);
}
LSG_INLINE Words signed_byte_of(Words words, int index) { return Words(Ints(words << (24 - 8 * index)) >> 24); }

// Each lane's `index`-th byte, in those of the lane's bytes where `places` has ones. The others are zero.
LSG_INLINE Words byte_in(Words words, int index, uint32_t places) {
  return shuffle(words, (lane_starts() + each_byte(index)) | ~places);
}

// A group's scale or offset, as a whole multiple of its block's `factor`: the `index`-th of the signed `bytes`.
struct Multiple {
  Floats factor;
  Words bytes;
  int index;

  LSG_INLINE Floats whole() const { return to_floats(signed_byte_of(bytes, index)); }
  LSG_INLINE operator Floats() const { return factor * whole(); }
};

// All lanes' low 16 bits, followed by all lanes' high 16 bits.
LSG_INLINE Bits sorted_halves(Words words) {
  const Bits pairs =
      Bits(shuffle(words, repeated(_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15))));
#ifdef __AVX512F__
  return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), pairs);
#else
  return _mm256_permute4x64_epi64(pairs, 0xD8);
#endif
}
LSG_INLINE Floats low_fp16(Words words) { return LSG_SIMD(cvtph_ps)(low_half(sorted_halves(words))); }
LSG_INLINE Floats high_fp16(Words words) { return LSG_SIMD(cvtph_ps)(high_half(sorted_halves(words))); }

// Of each byte, the `count` bits from bit `first`, moved to bit `to`.
LSG_INLINE Words bits_of(Words words, int first, int count, int to = 0) {
#ifdef __GFNI__
  // One instruction multiplies each byte by a matrix of bits, whose last byte chooses the result's lowest bit.
  uint64_t matrix = 0;
  LSG_EACH(bit, count) matrix |= uint64_t{1} << (first + bit) << 8 * (7 - to - bit);
  if (first != to) return Words(_mm512_gf2p8affine_epi64_epi8(Bits(words), _mm512_set1_epi64(matrix), 0));
#endif
  return (first >= to ? words >> (first - to) : words << (to - first)) & each_byte(((1 << count) - 1) << to);
}

// kCount bytes of each row, four to a vector.
template <int kCount>
struct Bytes {
  static constexpr int kWords = kCount / 4;
  Words words[kWords];

  // `make(i)` gives the i-th vector.
  template <typename Make>
  static LSG_INLINE Bytes of(const Make& make) {
    Bytes result;
    LSG_EACH(i, kWords) result.words[i] = make(i);
    return result;
  }

  LSG_INLINE Bytes bits(int first, int count, int to = 0) const {
    return of([&](int i) LSG_LAMBDA { return bits_of(words[i], first, count, to); });
  }
  template <int kPart = 16>
  LSG_INLINE Bytes<kPart> part(int index) const {
    return Bytes<kPart>::of([&](int i) LSG_LAMBDA { return words[index * kPart / 4 + i]; });
  }
  LSG_INLINE Bytes operator|(const Bytes& other) const {
    return of([&](int i) LSG_LAMBDA { return words[i] | other.words[i]; });
  }
  LSG_INLINE Words operator[](int index) const { return words[index]; }
};

template <int kCount>
LSG_INLINE Bytes<2 * kCount> joined(const Bytes<kCount>& first, const Bytes<kCount>& second) {
  Bytes<2 * kCount> both;
  LSG_EACH(i, kCount / 4) both.words[i] = first[i], both.words[kCount / 4 + i] = second[i];
  return both;
}

// Transposes each square of four by four words.
LSG_INLINE Bytes<16> transposed(const Bits* rows) {
  const Bits a = LSG_SIMD(unpacklo_epi32)(rows[0], rows[1]), b = LSG_SIMD(unpacklo_epi32)(rows[2], rows[3]);
  const Bits c = LSG_SIMD(unpackhi_epi32)(rows[0], rows[1]), d = LSG_SIMD(unpackhi_epi32)(rows[2], rows[3]);
  return {Words(LSG_SIMD(unpacklo_epi64)(a, b)), Words(LSG_SIMD(unpackhi_epi64)(a, b)),
          Words(LSG_SIMD(unpacklo_epi64)(c, d)), Words(LSG_SIMD(unpackhi_epi64)(c, d))};
}

// The same place in kLanes rows that lie `apart`.
class Column {
 public:
  // Hiding the addresses keeps GCC from holding a pointer for each row, for which it has too few registers.
  LSG_INLINE Column(const char* first, int64_t apart) : apart_(apart) {
    LSG_EACH(i, kLanes / 4) {
      fours_[i] = first;
      asm("" : "+r"(fours_[i]));
      first = fours_[i] + 4 * apart;
    }
  }

  template <int kCount>
  LSG_INLINE Bytes<kCount> bytes() const {
    Bits rows[kCount / 4];
#ifdef __AVX512F__
    if constexpr (kCount == 32) {  // with half as many loads
      LSG_EACH(i, 4) {
        auto two = [&](int r) LSG_LAMBDA {
          return _mm512_inserti64x4(_mm512_castsi256_si512(load_shorts(row(r))), load_shorts(row(r + 4)), 1);
        };
        const Bits first = two(i), second = two(i + 8);
        rows[i] = _mm512_shuffle_i32x4(first, second, 0x88), rows[4 + i] = _mm512_shuffle_i32x4(first, second, 0xDD);
      }
      return joined(transposed(rows), transposed(rows + 4));
    } else
#endif
    {
      LSG_EACH(i, 4) {
        auto piece = [&](int r) LSG_LAMBDA { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(row(r))); };
        const __m256i two = _mm256_inserti128_si256(_mm256_castsi128_si256(piece(i)), piece(i + 4), 1);
#ifdef __AVX512F__
        rows[i] =
            _mm512_inserti32x4(_mm512_inserti32x4(_mm512_castsi256_si512(two), piece(i + 8), 2), piece(i + 12), 3);
#else
        rows[i] = two;
#endif
      }
      return transposed(rows);
    }
  }

 private:
  LSG_INLINE const char* row(int index) const { return fours_[index / 4] + index % 4 * apart_; }

  const char* fours_[kLanes / 4];
  int64_t apart_;
};

// Two bytes of the scales of each row.
struct ScalePair {
  uint16_t of_row[kLanes];
};

// kLanes rows of a matrix. Their codes are transposed as they are read, and their scales beforehand.
struct Band {
  const char* codes;
  int64_t apart;
  const ScalePair* scales;
};

// Fetches the rows that will be read later, through both of their halves at once, as Lookahead does.
struct Cursor {
  const char* at;
  int64_t apart;

  LSG_INLINE void advance() {
    const char* second = at + apart;
    prefetch<8 * kLanes>(at), prefetch<8 * kLanes>(second);
  }
};

class Block {
 public:
  LSG_INLINE Block(const Band& band, int index, Cursor& ahead)
      : codes_(band.codes + index * kCodeBytes),
        apart_(band.apart),
        scales_(band.scales + index * kScaleBytes / 2),
        odd_(index * kScaleBytes % 2),
        ahead_(ahead) {}

  // From the plane of codes. A decoder reads each byte once, which paces the prefetches.
  template <int kCount = 16>
  LSG_INLINE Bytes<kCount> codes(int offset) const {
    if constexpr (kCount > 2 * kLanes) {
      return joined(codes<kCount / 2>(offset), codes<kCount / 2>(offset + kCount / 2));
    } else {
      LSG_EACH(i, kCount / 16) ahead_.advance();
      return Column(codes_ + offset, apart_).bytes<kCount>();
    }
  }

  // From the plane of scales.
  LSG_INLINE Floats fp16(int offset) const { return load_fp16(scales_ + offset / 2); }
  LSG_INLINE Words two_bytes(int offset) const {
    return Words(LSG_SIMD(cvtepu16_epi32)(load_shorts(scales_ + offset / 2)));
  }
  LSG_INLINE Words four_bytes(int offset) const { return two_bytes(offset) | two_bytes(offset + 2) << 16; }
  LSG_INLINE Words byte(int offset) const { return two_bytes(offset + odd_) >> (offset + odd_) % 2 * 8 & 255; }

 private:
  const char* codes_;
  int64_t apart_;
  const ScalePair* scales_;
  int odd_;
  Cursor& ahead_;
};

}  // namespace lsg
