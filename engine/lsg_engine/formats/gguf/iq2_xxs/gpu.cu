// IQ2_XXS on the GPU: for every 32 weights, a word of four points, and a word of their signs and their scale.
#define LSG_GRID LSG_IQ2_XXS_GRID
#include "formats/gguf/grids.cuh"

namespace lsg {

struct Format : Grid {
  struct Piece {
    Words<4> qs;
    uint32_t d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs + 16 * quarter()), load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const uint32_t* run = piece.qs + group / 4 * 2;
    point(fp16(piece.d) / 4 * (0.5f + (run[1] >> 28)), 0, byte_of(run, group % 4), out);
    negate(with_eighth(bits_of(run[1], group % 4 * 7, 7)), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
