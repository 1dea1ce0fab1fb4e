// Q4_1 on the GPU: d * code + m.
#include "formats/gguf/nibbles.cuh"

namespace lsg {

struct Format : Nibbles {
  struct Piece {
    Words<4> qs;
    uint32_t d_and_m;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs), load_early<4>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    four_bits({fp16(piece.d_and_m), fp16(piece.d_and_m >> 16)}, piece.qs, group, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
