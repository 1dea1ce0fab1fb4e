// Q3_K on the GPU: d * (scale - 32) * (code - 4), with a scale of six bits for every 16 weights.
#include "formats/gguf/k_quants.cuh"

namespace lsg {

struct Format : KQuants<Affine> {
  struct Piece {
    Words<4> qs, hmask;
    // The scales and d take 14 bytes, and so begin `skipped` bytes into the first of four aligned words.
    uint32_t tail[4], skipped;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    Piece piece{read_side(block.LSG_qs, 32), read_side(block.LSG_hmask, 0)};
    piece.skipped = reinterpret_cast<uintptr_t>(block.LSG_scales) % 4;
    LSG_UNROLLED(i, 4) piece.tail[i] = load_early<4>(block.LSG_scales - piece.skipped + 4 * i);
    return piece;
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const auto tail = [&](int at) {
      return pick_bytes(piece.tail[at], piece.tail[min(at + 1, 3)], 0x3210 + 0x1111 * piece.skipped);
    };
    const auto codes = [&](int at) {
      return in_each_byte(piece.qs[at], 2 * run(group), 2) |
             in_each_byte(piece.hmask[at] >> 4 * half(), run(group), 1, 2);
    };
    // The high bits of the last two runs lie two bits above those of the first two.
    const uint32_t high = tail(2) >> 4 * half();
    const uint32_t scales = in_each_byte(own_bytes(tail(0), tail(1)) >> 4 * half(), 0, 4) |
                            in_each_byte(own_bytes(high, high >> 2), 0, 2, 4);
    const float scale = times_byte(fp16(tail(3)), scales, run(group), 32);
    Affine::centred(scale, 4).bytes(codes(word(group)), codes(word(group) + 1), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
