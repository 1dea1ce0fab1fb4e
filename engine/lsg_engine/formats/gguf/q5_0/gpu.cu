// Q5_0 on the GPU: d * (code - 16).
#include "formats/gguf/nibbles.cuh"

namespace lsg {

struct Format : Nibbles {
  struct Piece {
    Words<4> qs;
    uint32_t d, qh[2];  // `qh` is aligned to only two bytes.
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs),
            load_early<2>(block.LSG_d),
            {load_early<2>(block.LSG_qh), load_early<2>(block.LSG_qh + 2)}};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    five_bits(Affine::centred(fp16(piece.d), 16), piece.qs, piece.qh[group % 2] << group % 2 * 16, group, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
