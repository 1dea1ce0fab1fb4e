// The matrix kernel for decode, where an expert has few tokens and the time goes into reading its weights.
//
// A thread block takes just 16 rows, so that even one expert occupies the whole GPU. Its warps share out the columns,
// and each asks for several steps' weights before it uses any, to keep the memory busy.
#pragma once
#include "projection.cuh"

namespace lsg {

struct FewTokens {
  static constexpr int kWarps = 4, kStepsAtOnce = 4;
};

template <Role>
__global__ void __launch_bounds__(32 * FewTokens::kWarps, 6) multiply_few(const __grid_constant__ Products products) {
  using Rows = Projection<1>;
  constexpr int kWarps = FewTokens::kWarps;
  constexpr int kRounds = ceil_div(Rows::kSteps, kWarps * FewTokens::kStepsAtOnce);
  constexpr int kAtOnce = ceil_div(Rows::kSteps, kWarps * kRounds);
  __shared__ float partial[kWarps][4][32];
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const Wave wave = *products.wave;
  for (int index = blockIdx.y; index < wave.blocks; index += gridDim.y) {
    const Block block = products.blocks[wave.first_block + index];
    const Rows rows(products, block, 0, 1);
    const bool has_token = lane / 4 < block.count;
    const uint16_t* input = rows.inputs() + rows.input_row(lane / 4);
    const Target targets[] = {rows.target(lane % 4 * 2), rows.target(lane % 4 * 2 + 1)};
    float sums[1][4] = {};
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
          accumulate(sums[0], weights[0], weights[1], x);
        }
      }
    }
    LSG_UNROLLED(i, 4) partial[warp][i][lane] = sums[0][i];
    __syncthreads();
    if (warp == 0) {
      for (int other = 1; other < kWarps; ++other) LSG_UNROLLED(i, 4) sums[0][i] += partial[other][i][lane];
      rows.store(sums, 0, targets);
    }
    __syncthreads();
  }
}

}  // namespace lsg
