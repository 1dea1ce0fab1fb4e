// The matrix kernel for decode, where an expert has few tokens and the time goes into reading its weights.
//
// A thread block takes just 16 rows, so that even one expert occupies the whole GPU. Its warps share out the columns.
#pragma once
#include <algorithm>

#include "projection.cuh"

namespace lsg {

// The steps of a GGUF type are long and few, so its warps should get equally many.
constexpr int warps_for(int steps) {
  for (const int warps : {4, 3, 5, 6})
    if (steps % warps == 0) return warps;
  return std::min(steps, 4);
}

struct FewTokens {
  using Rows = Projection<1>;
  static constexpr int kWarps = Format::kStaged ? 4 : warps_for(Rows::kSteps);
  static constexpr int kResidentWarps = Format::kStaged ? 24 : 32;  // which limits a thread's registers
};

// Where pieces are small, a warp asks for several steps' weights before it uses any, to keep the memory busy.
LSG_DEVICE void multiply_short_steps(const FewTokens::Rows& rows, int warp, int lane, const uint16_t* input,
                                     bool has_token, float (&sums)[4]) {
  using Rows = FewTokens::Rows;
  constexpr int kWarps = FewTokens::kWarps, kMostAtOnce = 4;
  constexpr int kRounds = ceil_div(Rows::kSteps, kWarps * kMostAtOnce);
  constexpr int kAtOnce = ceil_div(Rows::kSteps, kWarps * kRounds);
  for (int first = warp; first < Rows::kSteps; first += kWarps * kAtOnce) {
    Format::Piece pieces[kAtOnce][2];
    LSG_UNROLLED(i, kAtOnce) {
      const auto step = rows.step(min(first + i * kWarps, Rows::kSteps - 1));
      LSG_UNROLLED(r, 2) pieces[i][r] = Format::load(rows.place(step, r));
    }
    LSG_UNROLLED(i, kAtOnce) {
      // A step past the end multiplies by zeros. Skipping it instead would let the compiler delay its loads.
      const bool wanted = has_token && first + i * kWarps < Rows::kSteps;
      const auto step = rows.step(min(first + i * kWarps, Rows::kSteps - 1));
      LSG_UNROLLED(group, kGroups) {
        const int col = Format::column(lane % 4 * kGroups) + Format::column(group);
        const uint16_t* from = input + step.input_offset + step.first_col + col;
        uint4 x = {};
        if (wanted && step.holds(col))
          x = kAligned ? __ldg(reinterpret_cast<const uint4*>(from))
                       : load_bytes(from, 2 * (step.width - step.first_col - col));
        uint32_t weights[2][4];
        LSG_UNROLLED(r, 2) Format::decode(pieces[i][r], group, weights[r]);
        accumulate(sums, weights[0], weights[1], x);
      }
    }
  }
}

template <Role>
__global__ void __launch_bounds__(32 * FewTokens::kWarps, FewTokens::kResidentWarps / FewTokens::kWarps)
    multiply_few(const __grid_constant__ Products products) {
  using Rows = FewTokens::Rows;
  constexpr int kWarps = FewTokens::kWarps;
  __shared__ float partial[kWarps][4][32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const Wave wave = *products.wave;
  for (int index = blockIdx.y; index < wave.blocks; index += gridDim.y) {
    const Block block = products.blocks[wave.first_block + index];
    const Rows rows(products, block, 0, 1);
    const bool has_token = lane / 4 < block.count;
    const uint16_t* input = rows.inputs() + rows.input_row(lane / 4);
    const Target targets[] = {rows.target(lane % 4 * 2), rows.target(lane % 4 * 2 + 1)};
    float sums[1][1][4] = {};
    if (Format::kStaged) {
      multiply_short_steps(rows, warp, lane, input, has_token, sums[0][0]);
    } else {
      const auto load = [&](int step, int r) { return Format::load(rows.place(rows.step(step), r)); };
      const auto find_input = [&](int at, int) {
        const auto step = rows.step(at);
        return Input{input + (step.input_offset + step.first_col), has_token, step.holds(lane % 4 * kPieceCols)};
      };
      multiply_steps(warp, kWarps, Rows::kSteps, load, find_input, sums);
    }
    LSG_UNROLLED(i, 4) partial[warp][i][lane] = sums[0][0][i];
    __syncthreads();
    if (warp == 0) {
      for (int other = 1; other < kWarps; ++other) LSG_UNROLLED(i, 4) sums[0][0][i] += partial[other][i][lane];
      rows.store(sums[0], 0, targets);
    }
    __syncthreads();
  }
}

}  // namespace lsg
