// The ways of packing codes and scales that several GGUF types share.
#pragma once
#include "type.hpp"

namespace lsg {

// 32 codes in 16 bytes, each of which holds two codes 16 apart.
LSG_INLINE Bytes<32> nibbles(const Bytes<16>& packed) { return joined(packed.bits(0, 4), packed.bits(4, 4)); }

// The level of each code, raised by kZero.
template <int kZero, int... kLevels>
LSG_INLINE Bytes<32> levels_of(const Bytes<32>& codes) {
  const Words table = repeated(_mm_setr_epi8(char(kLevels + kZero)...));
  return Bytes<32>::of([&](int i) LSG_LAMBDA { return shuffle(table, codes[i]); });
}

// The `index`-th four of 32 bits, each as a byte of all ones or of zeros.
LSG_INLINE Chars four_masks(Words bits, int index) {
  const Chars wanted = Chars(Words{} + (0x08040201u << index % 2 * 4));
  return Chars((Chars(shuffle(bits, lane_starts() + each_byte(index / 2))) & wanted) == wanted);
}

// 5-bit codes, whose top bits lie together in `top`.
LSG_INLINE Bytes<32> with_fifth_bits(const Bytes<32>& codes, Words top) {
  return Bytes<32>::of([&](int i) LSG_LAMBDA { return codes[i] | Words(four_masks(top, i) & 16); });
}

// The 16 bytes that begin a block of Q4_K or Q5_K: two FP16 factors, and a 6-bit scale and offset for each group.
class SixBitScales {
 public:
  LSG_INLINE explicit SixBitScales(const Bytes<16>& head)
      : d_(low_fp16(head[0])),
        dmin_(-high_fp16(head[0])),
        scales_{head[1] & each_byte(63), (head[3] & each_byte(15)) | (head[1] >> 2 & each_byte(48))},
        offsets_{head[2] & each_byte(63), (head[3] >> 4 & each_byte(15)) | (head[2] >> 2 & each_byte(48))} {}

  LSG_INLINE Multiple scale(int group) const { return {d_, scales_[group / 4], group % 4}; }
  LSG_INLINE Multiple offset(int group) const { return {dmin_, offsets_[group / 4], group % 4}; }

 private:
  Floats d_, dmin_;
  Words scales_[2], offsets_[2];
};

}  // namespace lsg
