// IQ2_S on the GPU: ten bits for a point and eight for its signs, and a scale for every two points.
#define LSG_GRID LSG_IQ2_S_GRID
#include "formats/gguf/grids.cuh"

namespace lsg {

struct Format : Grid {
  struct Piece {
    Words<2> qs, signs;
    uint32_t qh, scales, d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<2>(block.LSG_qs + 8 * quarter()), load_words<2>(block.LSG_signs + 8 * quarter()),
            load_early<2>(block.LSG_qh + 2 * quarter()), load_early<2>(block.LSG_scales + 2 * quarter()),
            load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const uint32_t index = byte_of(piece.qs, group) | bits_of(piece.qh, 2 * group, 2) << 8;
    point(fp16(piece.d) / 4 * (0.5f + bits_of(piece.scales, group / 2 * 4, 4)), 0, index, out);
    negate(byte_of(piece.signs, group), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
