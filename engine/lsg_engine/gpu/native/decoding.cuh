// What a format gives the matrix kernels. Its gpu.cu defines `Format` as below, and then includes experts.cuh, or
// kernels.cuh if dense layers can have the format too.
//
// Four lanes of a warp share a row. In one step each lane reads a piece, and decodes it in groups of eight weights.
//
//   kPieceCols                 the weights in a piece
//   column(unit)               where in a step a group lies. `unit` counts the groups, lane by lane. Its bits may be
//                              reordered, so a piece can be whatever lies side by side in memory
//   Piece load(place)          only loads, so that a kernel can ask for many pieces before it waits for one
//   decode(piece, group, out)  eight adjacent weights, as four pairs in the activations' type
//   kUndo                      multiplies the finished sums; see kShrink
//   kAligned                   whether every piece lies wholly inside its row or outside
//   kStaged                    whether a piece is 16 bytes of `codes` and a word of `scales`, which the kernel for
//                              prompts may load apart, with codes_at, load_codes and load_scales
//
// formats/scaled.cuh and formats/gguf/blocks.cuh each have most of that for a family of formats.
// No decoder needs an FP8 or FP4 instruction.
#pragma once
#include "arguments.h"
#include "basics.cuh"

namespace lsg {

// Where a piece lies. A lane's rows are neighbours, so most addresses are those of its first row plus a constant.
struct Place {
  const char* record;
  const MatrixParts& parts;
  uint32_t row, first_row;
  int run;  // The lane has at most this many rows, from a multiple of this number on.
  int width;
  uint32_t col;

  // The address of byte `within` of the row, in the part at `offset`.
  LSG_DEVICE const char* in(int32_t offset, uint32_t row_bytes, uint32_t within) const {
    const uint32_t first = offset + first_row * row_bytes + within;
    return record + first + (row - first_row) * row_bytes;
  }
};

// Up to 16 bytes from any address, and zeros after them.
LSG_DEVICE uint4 load_bytes(const void* from, int count) {
  uint32_t words[4] = {};
  LSG_UNROLLED(i, 16) words[i / 4] |= i < count ? uint32_t{static_cast<const uint8_t*>(from)[i]} << i % 4 * 8 : 0;
  return {words[0], words[1], words[2], words[3]};
}

// The bits of a small float, moved into a BF16's fields, give its value times 2^-120 or so. Multiplying that up and
// applying the scale in one step would overflow the factor, so the weights stay 2^64 too small. That is exact, since
// BF16 has the range, and the float32 sums are multiplied back at the end.
constexpr float kShrink = 0x1p-64f;

template <bool kInHalf = kHalf>
LSG_DEVICE uint32_t twice(float value) {
  return pack<kInHalf>(value, value);
}
template <bool kInHalf = kHalf>
LSG_DEVICE uint32_t multiply(uint32_t a, uint32_t b) {
  return multiply_add<kInHalf>(a, b, 0x80008000);
}

// From an E2M1 code at the bottom of each half of a pair, its value times 2^-126. One multiplication makes two copies
// of a code: one with its sign in place, and one with its magnitude.
LSG_DEVICE uint32_t e2m1_in_bf16(uint32_t codes) { return codes * 0x1040 & 0x81C081C0; }

// Adds eight columns from each lane, for one tile of rows and eight tokens.
LSG_DEVICE void accumulate(float (&sums)[4], const uint32_t (&upper)[4], const uint32_t (&lower)[4], uint4 x) {
  mma<kHalf>(sums, upper[0], lower[0], upper[1], lower[1], x.x, x.y);
  mma<kHalf>(sums, upper[2], lower[2], upper[3], lower[3], x.z, x.w);
}

}  // namespace lsg
