// Q2_K on the GPU: d * scale * code - dmin * minimum, with a scale and a minimum of four bits for every 16 weights.
#include "formats/gguf/k_quants.cuh"

namespace lsg {

struct Format : KQuants<Palette> {
  struct Piece {
    Words<4> qs;
    Words<2> scales;
    uint32_t d_and_dmin;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {read_side(block.LSG_qs, 32), load_words<2>(block.LSG_scales + 8 * half()), load_early<4>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const auto factor = [&](int which) {
      const uint32_t runs = in_each_byte(own_bytes(piece.scales[0], piece.scales[1]), 4 * which, 4);
      return times_byte(fp16(piece.d_and_dmin >> 16 * which), runs, run(group));
    };
    const auto codes = [&](int at) { return in_each_byte(piece.qs[at], 2 * run(group), 2); };
    const float scale = factor(0), offset = -factor(1);
    Palette(offset, scale + offset, 2 * scale + offset, 3 * scale + offset)
        .bytes(codes(word(group)), codes(word(group) + 1), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
