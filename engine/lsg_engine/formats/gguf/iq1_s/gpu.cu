// IQ1_S on the GPU: eleven bits for a point. Every 32 weights have a scale, and a shift of an eighth either way.
#define LSG_GRID LSG_IQ1_S_GRID
#include "formats/gguf/grids.cuh"

namespace lsg {

struct Format : Grid {
  struct Piece {
    Words<2> qs;
    uint32_t qh, d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<2>(block.LSG_qs + 8 * quarter()), load_early<4>(block.LSG_qh + 4 * quarter()),
            load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const uint32_t run = piece.qh >> group / 4 * 16, index = byte_of(piece.qs, group) | bits_of(run, group % 4 * 3, 3)
                                                                                            << 8;
    point(fp16(piece.d) * (1 + 2 * bits_of(run, 12, 3)), run & 0x8000 ? -0.125f : 0.125f, index, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
