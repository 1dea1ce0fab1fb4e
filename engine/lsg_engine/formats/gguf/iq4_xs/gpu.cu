// IQ4_XS on the GPU: IQ4_NL's levels, with a scale of six bits for every 32 weights.
#include "formats/gguf/nibbles.cuh"

namespace lsg {

struct Format : Nibbles {
  struct Piece {
    Words<4> qs[2];
    Words<2> head;  // d, scales_h and scales_l
  };

  LSG_DEVICE static Piece load(const Source& block) {
    const char* qs = block.LSG_qs + 32 * quarter();
    return {{load_words<4>(qs), load_words<4>(qs + 16)}, load_words<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const int run = 2 * quarter() + group / 4;
    const int scale = bits_of(piece.head[1], 4 * run, 4) | bits_of(piece.head[0], 16 + 2 * run, 2) << 4;
    looked_up<LSG_IQ4_NL_LEVELS>(fp16(piece.head[0]) * (scale - 32), piece.qs[group / 4], group % 4, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
