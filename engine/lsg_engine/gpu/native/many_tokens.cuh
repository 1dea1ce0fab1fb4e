// The matrix kernel for prompts, where an expert has many tokens and the tensor cores should set the pace.
//
// Each of a thread block's four warps takes 64 rows and all of its tokens, up to 64. So a weight is decoded once, in
// registers, for eight products, and a token's values are read from shared memory once for four. The next steps' bytes
// are on their way into shared memory meanwhile.
//
// On an H100, tiles of 32 rows by 96 tokens were up to 9% faster at about 64 tokens an expert, and slower at 32 or 256.
#pragma once
#include "projection.cuh"

namespace lsg {

struct ManyTokens {
  static constexpr int kPairs = 64, kWarps = 4, kTiles = 4, kThreads = 32 * kWarps;
  static constexpr int kStages = kGroups == 4 ? 3 : 4;
  // In units of 16 bytes.
  static constexpr int kTokenUnits = 4 * kGroups, kWeightUnits = 2 * kTiles * kThreads;
  static constexpr int kStageUnits = kWeightUnits + kPairs * kTokenUnits;
  static constexpr int kSharedBytes = 16 * kStages * kStageUnits;

  struct Pairs {
    uint32_t input_rows[kPairs];
    Target targets[kPairs];
  };
  static_assert(kSharedBytes + sizeof(Pairs) <= 99 * 1024, "the smallest cards, such as the RTX 3090, have no more");

  // Where a unit of the tokens' values lies in a stage. The lanes that read at once then meet different banks.
  LSG_DEVICE static int token_unit(int unit) { return kWeightUnits + (unit ^ (unit >> 3 & (kGroups - 1))); }
};

// For a block of at most 8 * kOctets pairs. A smaller block is passed down to a version that wastes fewer products.
template <bool kDown, int kOctets>
LSG_DEVICE void multiply_block(const Projection<kDown, ManyTokens::kTiles>& rows, const ManyTokens::Pairs& pairs,
                               int count) {
  if constexpr (kOctets > 2)
    if (count <= 8 * (kOctets - 2)) return multiply_block<kDown, kOctets - 2>(rows, pairs, count);
  using Rows = Projection<kDown, ManyTokens::kTiles>;
  using Shape = ManyTokens;
  const int thread = threadIdx.x, lane = thread % 32;
  uint4* const shared = dynamic_shared();

  // A thread copies just the weights that it will read itself. The tokens' values are copied for all.
  const auto start_copies = [&](int index, uint4* stage) {
    if (index < Rows::kSteps) {
      constexpr int kTokenCopies = ceil_div(8 * kOctets * Shape::kTokenUnits, Shape::kThreads);
      const auto step = rows.step(index);
      uint32_t offsets[kTokenCopies];
      LSG_UNROLLED(i, kTokenCopies) offsets[i] = pairs.input_rows[(i * Shape::kThreads + thread) / Shape::kTokenUnits];
      LSG_UNROLLED(r, Rows::kRows) {
        uint4* to = stage + r * Shape::kThreads + thread;
        kAligned ? copy_async(to, rows.piece(step, r), true) : void(*to = rows.load_piece(step, r));
      }
      const int col = thread % Shape::kTokenUnits * 8;
      const uint16_t* column = rows.inputs() + step.input_offset + (step.holds(col) ? step.first_col + col : 0);
      LSG_UNROLLED(i, kTokenCopies) {
        uint4* to = stage + Shape::token_unit(i * Shape::kThreads + thread);
        kAligned ? copy_async(to, column + offsets[i], step.holds(col))
                 : void(*to = load_bytes(column + offsets[i], 2 * (step.width - step.first_col - col)));
      }
    }
    end_copy_group();
  };

  float sums[kOctets][Shape::kTiles][4] = {};
  uint32_t next_scales[Rows::kRows];
  LSG_UNROLLED(r, Rows::kRows) next_scales[r] = rows.load_scales(rows.step(0), r);
  LSG_UNROLLED(index, Shape::kStages - 1) start_copies(index, shared + index * Shape::kStageUnits);
#pragma unroll 1
  for (int index = 0, current = 0, spare = Shape::kStages - 1; index < Rows::kSteps; ++index) {
    await_copy_groups<Shape::kStages - 2>();
    __syncthreads();
    const uint4* stage = shared + current * Shape::kStageUnits;
    uint4 pieces[Rows::kRows];
    uint32_t scales[Rows::kRows];
    LSG_UNROLLED(r, Rows::kRows) pieces[r] = stage[r * Shape::kThreads + thread], scales[r] = next_scales[r];
    LSG_UNROLLED(r, Rows::kRows) next_scales[r] = rows.load_scales(rows.step(min(index + 1, Rows::kSteps - 1)), r);
    // The branch keeps the compiler from delaying the loads above, which it would do to save registers.
    if (index + Shape::kStages - 1 < Rows::kSteps)
      start_copies(index + Shape::kStages - 1, shared + spare * Shape::kStageUnits);
    else
      end_copy_group();
    LSG_UNROLLED(group, kGroups) {
      uint32_t weights[Rows::kRows][4];
      LSG_UNROLLED(r, Rows::kRows) Rows::decode(pieces[r], scales[r], group, weights[r]);
      const uint4* own = stage + Shape::token_unit(lane * kGroups + group);
      LSG_UNROLLED(octet, kOctets) {
        const uint4 x = own[octet * 8 * Shape::kTokenUnits];
        LSG_UNROLLED(tile, Shape::kTiles) {
          Rows::accumulate(sums[octet][tile], weights[2 * tile], weights[2 * tile + 1], x);
        }
      }
    }
    spare = current, current = current + 1 == Shape::kStages ? 0 : current + 1;
  }
  LSG_UNROLLED(octet, kOctets) rows.store(sums[octet], 8 * octet, pairs.targets + 8 * octet + lane % 4 * 2);
}

template <bool kDown>
__global__ void __launch_bounds__(ManyTokens::kThreads, 2) multiply_many(const __grid_constant__ Products products) {
  __shared__ ManyTokens::Pairs pairs;
  const int thread = threadIdx.x, own = thread % ManyTokens::kPairs;
  const Wave wave = *products.wave;
  for (int index = blockIdx.y; index < wave.blocks; index += gridDim.y) {
    const Block block = products.blocks[wave.first_block + index];
    const Projection<kDown, ManyTokens::kTiles> rows(products, block, thread / 32, ManyTokens::kWarps);
    __syncthreads();  // The block before is done with shared memory.
    thread == own ? void(pairs.input_rows[own] = rows.input_row(own)) : void(pairs.targets[own] = rows.target(own));
    __syncthreads();
    multiply_block<kDown, ManyTokens::kPairs / 8>(rows, pairs, block.count);
  }
}

}  // namespace lsg
