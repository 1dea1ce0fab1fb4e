// Q5_K on the GPU: Q4_K with a fifth bit.
#include "formats/gguf/k_quants.cuh"

namespace lsg {

struct Format : KQuantsWithMinima {
  struct Piece {
    Words<4> qs[2], qh, head;
  };

  LSG_DEVICE static Piece load(const Source& block) {
    return {{read_side(block.LSG_qs, 64), read_side(block.LSG_qs + 32, 64)},
            read_side(block.LSG_qh, 0),
            load_words<4>(block.LSG_d)};
  }

  LSG_DEVICE static void decode(const Piece& piece, int group, uint32_t (&out)[4]) {
    const auto codes = [&](int at) {
      return in_each_byte(piece.qs[run(group) / 2][at], run(group) % 2 * 4, 4) |
             in_each_byte(piece.qh[at] >> 4 * half(), run(group), 1, 4);
    };
    affine(piece.head, group).bytes(codes(word(group)), codes(word(group) + 1), out);
  }
};

}  // namespace lsg

#include "gpu/native/kernels.cuh"
