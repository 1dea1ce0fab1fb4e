// IQ3_XXS on the GPU: a byte for a point, and for every 32 weights a word of their signs and their scale.
#define LSG_GRID LSG_IQ3_XXS_GRID
#include "formats/gguf/grids.cuh"

namespace lsg {

struct Format : Grid {
  struct Piece {
    Words<4> qs;
    Words<2> scales;
    uint32_t d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs + 16 * quarter()), load_words<2>(block.LSG_scales + 8 * quarter()),
            load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const uint32_t run = piece.scales[group / 4];
    points(fp16(piece.d) / 2 * (0.5f + (run >> 28)), byte_of(piece.qs, 2 * group), byte_of(piece.qs, 2 * group + 1),
           out);
    negate(with_eighth(bits_of(run, group % 4 * 7, 7)), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
