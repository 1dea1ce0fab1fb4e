// Q5_1 on the GPU: d * code + m.
#include "formats/gguf/nibbles.cuh"

namespace lsg {

struct Format : Nibbles {
  struct Piece {
    Words<4> qs;
    Words<2> head;  // d, m and qh
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs), load_words<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    five_bits({fp16(piece.head[0]), fp16(piece.head[0] >> 16)}, piece.qs, piece.head[1], group, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
