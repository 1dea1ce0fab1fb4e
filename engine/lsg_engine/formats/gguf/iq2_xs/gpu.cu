// IQ2_XS on the GPU: nine bits for a point and seven for its signs, and a scale for every two points.
#define LSG_GRID LSG_IQ2_XS_GRID
#include "formats/gguf/grids.cuh"

namespace lsg {

struct Format : Grid {
  struct Piece {
    Words<4> qs;
    uint32_t scales, d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs + 16 * quarter()), load_early<2>(block.LSG_scales + 2 * quarter()),
            load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const uint32_t code = piece.qs[group / 2] >> group % 2 * 16;
    point(fp16(piece.d) / 4 * (0.5f + bits_of(piece.scales, group / 2 * 4, 4)), 0, bits_of(code, 0, 9), out);
    negate(with_eighth(bits_of(code, 9, 7)), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
