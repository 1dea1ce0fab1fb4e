// MXFP4 on the GPU: an E2M1 code times 2^(e - 127).
#include "formats/gguf/nibbles.cuh"

namespace lsg {

struct Format : Nibbles {
  static constexpr float kUndo = 1;

  struct Piece {
    Words<4> qs;
    uint32_t e;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs), load_early<1>(block.LSG_e)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    // BF16 holds every step exactly, if the code is doubled and the scale is halved.
    const uint32_t half_scale = (piece.e < 2 ? 0x20 << piece.e : (piece.e - 1) << 7) * 0x00010001;
    LSG_UNROLLED(i, 4) {
      const uint32_t bytes = in_each_byte(words_of(piece.qs, group)[i / 2], group % 2 * 4, 4);
      const uint32_t tiny = e2m1_in_bf16(pick_bytes(bytes, 0, i % 2 ? 0x4342 : 0x4140));
      const uint32_t pair = multiply<false>(multiply<false>(tiny, twice<false>(0x1p127f)), half_scale);
      out[i] = kHalf ? pack<true>(widen<false>(pair), widen<false>(pair >> 16)) : pair;
    }
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
