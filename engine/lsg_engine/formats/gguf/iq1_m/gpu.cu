// IQ1_M on the GPU: IQ1_S's points, each with its own shift, and a scale for every two.
#define LSG_GRID LSG_IQ1_M_GRID
#include "formats/gguf/grids.cuh"

namespace lsg {

struct Format : Grid {
  struct Piece {
    Words<2> qs, scales;
    uint32_t qh;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {load_words<2>(block.LSG_qs + 8 * quarter()), load_words<2>(block.LSG_scales),
            load_early<4>(block.LSG_qh + 4 * quarter())};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    // Each lane has 16 bits of the scales, of which the top four are a quarter of d.
    const uint32_t tops = in_each_byte(pick_bytes(piece.scales[0], piece.scales[1], 0x7531), 4, 4);
    const uint32_t d = pick_bytes(tops | tops >> 4, 0, 0x4420);
    const uint32_t scales = pick_bytes(piece.scales[0], piece.scales[1], 0x10 + 0x22 * quarter());
    const uint32_t high = piece.qh >> 4 * group, index = byte_of(piece.qs, group) | bits_of(high, 0, 3) << 8;
    point(fp16(d) * (1 + 2 * bits_of(scales, group / 2 * 3, 3)), high & 8 ? -0.125f : 0.125f, index, out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
