// A warp's walk along its rows of a GGUF type, for few tokens. The experts' kernel and the dense layers' share it.
//
// One step's pieces already fill many registers, and take long to decode. So a warp asks for one step at a time, and
// many warps keep the memory busy.
#pragma once
#include "decoding.cuh"

#ifndef TUNE_PIPE
#define TUNE_PIPE 0
#endif
#ifndef TUNE_X
#define TUNE_X 2
#endif
#ifndef TUNE_MINW
#define TUNE_MINW 32
#endif

namespace lsg {

constexpr int kPieceCols = Format::kPieceCols, kStepCols = 4 * kPieceCols;
constexpr int kGroups = kPieceCols / 8;  // of eight columns, which are decoded together

// A token's values for one step.
struct Input {
  const uint16_t* values;
  bool has_token, in_row;  // Past the row's end, a lane reads some other piece, and multiplies it by zeros.
};

// Adds the steps first, first + stride and so on. They come from load(step, row) and input(step, octet).
template <int kOctets, int kTiles, typename Load, typename FindInput>
LSG_DEVICE void multiply_steps(int first, int stride, int steps, const Load& load, const FindInput& input,
                               float (&sums)[kOctets][kTiles][4]) {
  Format::Piece next[2 * kTiles];
  if (TUNE_PIPE) {
    LSG_UNROLLED(r, 2 * kTiles) next[r] = load(first, r);
  }
#pragma unroll 1
  for (int step = first; step < steps; step += stride) {
    Format::Piece pieces[2 * kTiles];
    LSG_UNROLLED(r, 2 * kTiles) pieces[r] = TUNE_PIPE ? next[r] : load(step, r);
    if (TUNE_PIPE && step + stride < steps) {
      LSG_UNROLLED(r, 2 * kTiles) next[r] = load(step + stride, r);
    }
    const uint16_t* from[kOctets];
    bool wanted[kOctets];
    LSG_UNROLLED(octet, kOctets) {
      const Input own = input(step, octet);
      from[octet] = own.values + (TUNE_X == 1 || own.has_token ? Format::column(threadIdx.x % 4 * kGroups) : 0);
      wanted[octet] = own.in_row && (TUNE_X != 1 || own.has_token);
    }
    const auto values = [&](int group, int octet) {
      return wanted[octet] ? __ldg(reinterpret_cast<const uint4*>(from[octet] + Format::column(group))) : uint4{};
    };
#ifdef TUNE_FENCE
    uint4 ahead[TUNE_FENCE + 1];
    LSG_UNROLLED(i, TUNE_FENCE) ahead[i] = values(i % kGroups, 0);
    __syncwarp();
#endif
    LSG_UNROLLED(group, kGroups) {
      uint32_t weights[2 * kTiles][4];
      LSG_UNROLLED(r, 2 * kTiles) Format::decode(pieces[r], group, weights[r]);
      LSG_UNROLLED(octet, kOctets) {
#ifdef TUNE_FENCE
        const uint4 x = octet == 0 && group < TUNE_FENCE ? ahead[group] : values(group, octet);
#else
        const uint4 x = values(group, octet);
#endif
        LSG_UNROLLED(tile, kTiles) accumulate(sums[octet][tile], weights[2 * tile], weights[2 * tile + 1], x);
      }
    }
  }
}

}  // namespace lsg
