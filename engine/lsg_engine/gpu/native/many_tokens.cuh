// The matrix kernel for prompts, where an expert has many tokens and the tensor cores should set the pace.
//
// Each of a thread block's four warps takes 64 rows and all of its tokens, up to 64. So a weight is decoded once, in
// registers, for eight products, and a token's values are read from shared memory once for four. The next steps' bytes
// are on their way into shared memory meanwhile.
#pragma once
#include "projection.cuh"
#ifndef T_PAIRS
#define T_PAIRS 128
#define T_WARPS 4
#define T_TILES 2
#define T_STAGES 2
#define T_CTAS 2
#endif

namespace lsg {

struct ManyTokens {
  static constexpr int kPairs = T_PAIRS, kWarps = T_WARPS, kTiles = T_TILES, kThreads = 32 * kWarps;
  static constexpr int kStages = T_STAGES;
  // In units of 16 bytes.
  static constexpr int kTokenUnits = 4 * kGroups, kWeightUnits = 2 * kTiles * kThreads;
  static constexpr int kStageUnits = kWeightUnits + kPairs * kTokenUnits;
  static constexpr int kSharedBytes = 16 * kStages * kStageUnits;

  // Where a unit of the tokens' values lies in a stage. The lanes that read at once then meet different banks.
  LSG_DEVICE static int token_unit(int unit) { return kWeightUnits + (unit ^ (unit >> 3 & (kGroups - 1))); }
};

// For a block of at most 8 * kOctets pairs. A smaller block is passed down to a version that wastes fewer products.
template <bool kDown, int kOctets>
LSG_DEVICE void multiply_block(const Projection<kDown, ManyTokens::kTiles>& rows, const int64_t* input_rows,
                               int pairs) {
  if constexpr (kOctets > 2)
    if (pairs <= 8 * (kOctets - 2)) return multiply_block<kDown, kOctets - 2>(rows, input_rows, pairs);
  using Rows = Projection<kDown, ManyTokens::kTiles>;
  using Shape = ManyTokens;
  const int thread = threadIdx.x, lane = thread % 32;
  uint4* const shared = dynamic_shared();

  // A thread copies just the weights that it will read itself. The tokens' values are copied for all.
  const auto start_copies = [&](int index, uint4* stage) {
    if (index < Rows::kSteps) {
      const auto step = rows.step(index);
      LSG_UNROLLED(r, Rows::kRows) {
        uint4* to = stage + r * Shape::kThreads + thread;
        kAligned ? copy_async(to, rows.piece(step, r), true) : void(*to = rows.load_piece(step, r));
      }
      const int col = thread % Shape::kTokenUnits * 8;
      const uint16_t* column = rows.inputs() + step.input_offset + (step.holds(col) ? step.first_col + col : 0);
      LSG_UNROLLED(i, ceil_div(8 * kOctets * Shape::kTokenUnits, Shape::kThreads)) {
        const int unit = i * Shape::kThreads + thread;
        const uint16_t* from = column + input_rows[unit / Shape::kTokenUnits];
        uint4* to = stage + Shape::token_unit(unit);
        kAligned ? copy_async(to, from, step.holds(col))
                 : void(*to = load_bytes(from, 2 * (step.width - step.first_col - col)));
      }
    }
    end_copy_group();
  };

  float sums[kOctets][Shape::kTiles][4] = {};
  uint32_t next_scales[Rows::kRows];
  LSG_UNROLLED(index, Shape::kStages - 1) start_copies(index, shared + index * Shape::kStageUnits);
  LSG_UNROLLED(r, Rows::kRows) next_scales[r] = rows.load_scales(rows.step(0), r);
#pragma unroll 1
  for (int index = 0, current = 0, spare = Shape::kStages - 1; index < Rows::kSteps; ++index) {
    await_copy_groups<Shape::kStages - 2>();
    __syncthreads();
    const uint4* stage = shared + current * Shape::kStageUnits;
    uint4 pieces[Rows::kRows];
    uint32_t scales[Rows::kRows];
    LSG_UNROLLED(r, Rows::kRows) pieces[r] = stage[r * Shape::kThreads + thread], scales[r] = next_scales[r];
    start_copies(index + Shape::kStages - 1, shared + spare * Shape::kStageUnits);
    LSG_UNROLLED(r, Rows::kRows) next_scales[r] = rows.load_scales(rows.step(min(index + 1, Rows::kSteps - 1)), r);
    LSG_UNROLLED(group, kGroups) {
      uint32_t weights[Rows::kRows][4];
      LSG_UNROLLED(r, Rows::kRows) Rows::decode(pieces[r], scales[r], group, weights[r]);
      const uint4* own = stage + Shape::token_unit(lane * kGroups + group);
      LSG_UNROLLED(octet, kOctets) {
        const uint4 x = own[octet * 8 * Shape::kTokenUnits];
        LSG_UNROLLED(tile, Shape::kTiles)
        Rows::accumulate(sums[octet][tile], weights[2 * tile], weights[2 * tile + 1], x);
      }
    }
    spare = current, current = current + 1 == Shape::kStages ? 0 : current + 1;
  }
  LSG_UNROLLED(octet, kOctets) rows.store(sums[octet], 8 * octet);
}

template <bool kDown>
__global__ void __launch_bounds__(ManyTokens::kThreads, T_CTAS)
    multiply_many(const __grid_constant__ Products products) {
  __shared__ int64_t input_rows[ManyTokens::kPairs];
  const Wave wave = *products.wave;
  for (int index = blockIdx.y; index < wave.blocks; index += gridDim.y) {
    const Block block = products.blocks[wave.first_block + index];
    const Projection<kDown, ManyTokens::kTiles> rows(products, block, threadIdx.x / 32, ManyTokens::kWarps);
    __syncthreads();  // The block before is done with shared memory.
    if (threadIdx.x < ManyTokens::kPairs) input_rows[threadIdx.x] = rows.input_row(threadIdx.x);
    __syncthreads();
    multiply_block<kDown, ManyTokens::kPairs / 8>(rows, input_rows, block.count);
  }
}

}  // namespace lsg
