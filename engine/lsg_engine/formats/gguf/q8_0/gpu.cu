// Q8_0 on the GPU: d * code, where the code is a signed byte.
#include "formats/gguf/blocks.cuh"

namespace lsg {

struct Format : Blocks<Affine> {
  struct Piece {
    Words<4> qs[2];
    uint32_t d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {{load_words<4>(block.LSG_qs), load_words<4>(block.LSG_qs + 16)}, load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const uint32_t* words = piece.qs[group / 2] + group % 2 * 2;
    Affine::centred(fp16(piece.d), 128).bytes(words[0] ^ 0x80808080, words[1] ^ 0x80808080, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
