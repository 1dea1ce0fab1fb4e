// Q6_K on the GPU: d * scale * (code - 32), with a signed byte as the scale of every 16 weights.
#include "formats/gguf/k_quants.cuh"

namespace lsg {

struct Format : KQuants<Affine> {
  struct Piece {
    Words<4> ql[2], qh;
    Words<2> scales;
    uint32_t d;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {{read_side(block.LSG_ql, 64), read_side(block.LSG_ql + 32, 64)},
            read_side(block.LSG_qh, 32),
            load_words<2>(block.LSG_scales + 8 * half()),
            load_early<2>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const auto codes = [&](int at) {
      return in_each_byte(piece.ql[run(group) % 2][at], run(group) / 2 * 4, 4) |
             in_each_byte(piece.qh[at], 2 * run(group), 2, 4);
    };
    const uint32_t scales = own_bytes(piece.scales[0], piece.scales[1]) ^ 0x80808080;
    const float scale = times_byte(fp16(piece.d), scales, run(group), 128);
    Affine::centred(scale, 32).bytes(codes(word(group)), codes(word(group) + 1), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
