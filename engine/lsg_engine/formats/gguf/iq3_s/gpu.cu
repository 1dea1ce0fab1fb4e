// IQ3_S on the GPU: nine bits for a point, a sign for each weight, and a scale for every 32.
#define LSG_GRID LSG_IQ3_S_GRID
#include "formats/gguf/grids.cuh"

namespace lsg {

struct Format : Grid {
  struct Piece {
    Words<4> qs;
    Words<2> signs;
    uint32_t qh, scales, d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<4>(block.LSG_qs + 16 * quarter()), load_words<2>(block.LSG_signs + 8 * quarter()),
            load_early<2>(block.LSG_qh + 2 * quarter()), load_early<1>(block.LSG_scales + quarter()),
            load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const auto index = [&](int at) { return byte_of(piece.qs, at) | bits_of(piece.qh, at, 1) << 8; };
    points(fp16(piece.d) * (1 + 2 * bits_of(piece.scales, group / 4 * 4, 4)), index(2 * group), index(2 * group + 1),
           out);
    negate(byte_of(piece.signs, group), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
