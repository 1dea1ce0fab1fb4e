// Q4_K on the GPU: d * scale * code - dmin * minimum.
#include "formats/gguf/k_quants.cuh"

namespace lsg {

struct Format : KQuantsWithMinima {
  struct Piece {
    Words<4> qs[2], head;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {{read_side(block.LSG_qs, 64), read_side(block.LSG_qs + 32, 64)}, load_words<4>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    affine(piece.head, group).nibbles(piece.qs[run(group) / 2] + word(group), run(group) % 2, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
