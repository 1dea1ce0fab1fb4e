// The types that keep 32 weights in 16 bytes: the first 16 in the bytes' low halves, and the others in the high halves.
#pragma once
#include "blocks.cuh"

namespace lsg {

struct Nibbles : Blocks<Affine> {
  // Two groups in a row come from the same eight bytes, so that they share some of the work.
  LSG_DEVICE static int column(int unit) { return unit / 4 * 32 + unit % 2 * 16 + unit / 2 % 2 * 8; }
  LSG_DEVICE static const uint32_t* words_of(const uint32_t* qs, int group) { return qs + group / 2 * 2; }

  LSG_DEVICE static void four_bits(const Affine& affine, const uint32_t* qs, int group, uint32_t (&out)[4]) {
    affine.nibbles(words_of(qs, group), group % 2, out);
  }

  // Bit i of `qh` is the fifth bit of weight i.
  LSG_DEVICE static void five_bits(const Affine& affine, const uint32_t* qs, uint32_t qh, int group,
                                   uint32_t (&out)[4]) {
    uint32_t codes[2];
    LSG_UNROLLED(i, 2) {
      const uint32_t fifth_bits = bits_of(qh, column(group) + 4 * i, 4) * 0x02040810 & 0x10101010;
      codes[i] = in_each_byte(words_of(qs, group)[i], group % 2 * 4, 4) | fifth_bits;
    }
    affine.bytes(codes[0], codes[1], out);
  }

  // Each code stands for one of 16 `kLevels`, from -128 to 127.
  template <int... kLevels>
  LSG_DEVICE static void looked_up(float scale, const uint32_t* qs, int group, uint32_t (&out)[4]) {
    constexpr uint32_t kRaised[] = {kLevels + 128 ...};
    uint32_t table[4] = {};
    LSG_UNROLLED(i, 16) table[i / 4] |= kRaised[i] << i % 4 * 8;
    LSG_UNROLLED(i, 4) {
      // One instruction picks among eight bytes. So a code picks in both halves of the table, and then picks a half.
      const uint32_t codes = words_of(qs, group)[i / 2];
      const uint32_t within = (codes & 0x77777777) >> i % 2 * 16;
      const uint32_t halves = ((codes >> 1 & 0x44444444) | 0x32103210) >> i % 2 * 16;
      const uint32_t levels =
          pick_bytes(pick_bytes(table[0], table[1], within), pick_bytes(table[2], table[3], within), halves);
      out[i] = Affine::centred(scale, 128).pair(levels, group % 2, group % 2 + 2);
    }
  }
};

}  // namespace lsg
