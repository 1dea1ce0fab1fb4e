// The matrix kernel for prompts, where an expert has many tokens and the tensor cores should set the pace.
//
// Each of a thread block's four warps takes 64 rows and all of its tokens, up to 80, which is as many sums as its
// registers hold. So a weight is decoded once for ten products, and a token's values are read from shared memory once
// for four. The next steps' bytes are on their way into shared memory meanwhile.
//
// A GGUF type's pieces are several times as large, and wait in registers. So there, eight warps take 32 rows each.
//
// Decoding hardly overlaps the products, so the loop is as fast as it is short: its addresses are a few bases plus
// constants.
#pragma once
#include "projection.cuh"

namespace lsg {

struct ManyTokens {
  static constexpr int kPairs = kManyPairs, kWarps = Format::kStaged ? 4 : 8, kTiles = Format::kStaged ? 4 : 2,
                       kThreads = 32 * kWarps;
  static constexpr int kStages = kGroups >= 4 ? 2 : kGroups == 2 ? 3 : 4;
  // In units of 16 bytes.
  static constexpr int kTokenUnits = 4 * kGroups, kWeightUnits = Format::kStaged ? 2 * kTiles * kThreads : 0;
  static constexpr int kStageUnits = kWeightUnits + kPairs * kTokenUnits;
  static constexpr int kSharedBytes = 16 * kStages * kStageUnits;

  struct Pairs {
    uint32_t input_rows[kThreads];  // Only the first kPairs entries are used.
    Target targets[kPairs];
  };
  static_assert(kSharedBytes + sizeof(Pairs) <= 99 * 1024, "the smallest cards, such as the RTX 3090, have no more");

  // Where a unit of the tokens' values lies in a stage. The lanes that read at once then use different banks.
  LSG_DEVICE static int token_unit(int unit) { return kWeightUnits + (unit ^ (unit >> 3 & (kGroups - 1))); }
};

// For a block of at most 8 * kOctets pairs. A smaller block is passed down to a version that wastes fewer products.
template <typename Format, int kOctets>
LSG_DEVICE void multiply_block(const Projection<ManyTokens::kTiles>& rows, ManyTokens::Pairs& pairs, int count) {
  if constexpr (kOctets > 2)
    if (count <= 8 * (kOctets - 2)) return multiply_block<Format, kOctets - 2>(rows, pairs, count);
  using Rows = Projection<ManyTokens::kTiles>;
  using Shape = ManyTokens;
  const unsigned thread = threadIdx.x, lane = thread % 32;
  uint4* const shared = dynamic_shared();

  static_assert(Format::kStaged || Shape::kStages == 2, "registers hold the pieces of only one more step");
  typename Format::Piece next[Rows::kRows];  // If the codes are staged, this has only the scales.

  // A thread copies just the weights that it will read itself. The tokens' values are copied for the whole block.
  const auto start_copies = [&](int index, uint4* stage) {
    if (index < Rows::kSteps) {
      // Eight threads share a token. Fewer would read short runs, and more would each have more addresses to work out.
      constexpr int kSharing = Shape::kTokenUnits < 8 ? Shape::kTokenUnits : 8, kAtOnce = Shape::kThreads / kSharing;
      constexpr int kRounds = ceil_div(8 * kOctets, kAtOnce);
      const auto step = rows.step(index);
      uint32_t offsets[kRounds];
      LSG_UNROLLED(round, kRounds) offsets[round] = pairs.input_rows[round * kAtOnce + thread / kSharing];
      LSG_UNROLLED(r, Rows::kRows) {
        const Place place = rows.place(step, r);
        if constexpr (Format::kStaged) {
          uint4* to = stage + r * Shape::kThreads + thread;
          kAligned ? copy_async(to, Format::codes_at(place), true) : void(*to = Format::load_codes(place));
        } else {
          next[r] = Format::load(place);
        }
      }
      LSG_UNROLLED(round, kRounds) {
        if ((round + 1) * kAtOnce > 8 * kOctets && round * kAtOnce + thread / kSharing >= 8 * kOctets) continue;
        const uint16_t* row = rows.inputs() + (offsets[round] + step.input_offset);
        const uint16_t* own =
            rows.inputs() + (offsets[round] + step.input_offset + step.first_col + Format::column(thread % kSharing));
        LSG_UNROLLED(i, Shape::kTokenUnits / kSharing) {
          const int unit = i * kSharing + thread % kSharing, col = Format::column(unit);
          uint4* to = stage + round * kAtOnce * Shape::kTokenUnits +
                      Shape::token_unit(thread / kSharing * Shape::kTokenUnits + unit);
          const uint16_t* from = step.holds(col) ? own + Format::column(i * kSharing) : row;
          kAligned ? copy_async(to, from, step.holds(col))
                   : void(*to = load_bytes(from, 2 * (step.width - step.first_col - col)));
        }
      }
    }
    end_copy_group();
  };

  float sums[kOctets][Shape::kTiles][4] = {};
  if constexpr (Format::kStaged) {
    LSG_UNROLLED(r, Rows::kRows) next[r].scales = Format::load_scales(rows.place(rows.step(0), r));
  }
  LSG_UNROLLED(index, Shape::kStages - 1) start_copies(index, shared + index * Shape::kStageUnits);
  // Finding a target takes two dependent reads, so it comes after the first copies have started.
  if (thread < 8 * kOctets) pairs.targets[thread] = rows.target(thread);
#pragma unroll 1
  for (int index = 0, current = 0, spare = Shape::kStages - 1; index < Rows::kSteps; ++index) {
    await_copy_groups<Shape::kStages - 2>();
    __syncthreads();
    const uint4* stage = shared + current * Shape::kStageUnits;
    typename Format::Piece pieces[Rows::kRows];
    LSG_UNROLLED(r, Rows::kRows) pieces[r] = next[r];
    if constexpr (Format::kStaged) {
      const auto step = rows.step(min(index + 1, Rows::kSteps - 1));
      LSG_UNROLLED(r, Rows::kRows) next[r].scales = Format::load_scales(rows.place(step, r));
    }
    // The branch keeps the compiler from delaying the loads above, which it would do to save registers.
    if (index + Shape::kStages - 1 < Rows::kSteps)
      start_copies(index + Shape::kStages - 1, shared + spare * Shape::kStageUnits);
    else
      end_copy_group();
    LSG_UNROLLED(group, kGroups) {
      uint32_t weights[Rows::kRows][4];
      if constexpr (Format::kStaged) {
        LSG_UNROLLED(r, Rows::kRows) {
          const uint4* piece = stage + r * Shape::kThreads + thread;
          if constexpr (kGroups == 1 || 8 * kOctets < Shape::kPairs) {
            if (group == 0) pieces[r].codes = *piece;
          } else if (group % (kGroups / 2) == 0) {  // The largest block has registers for only half of each piece.
            const uint64_t half = reinterpret_cast<const volatile uint64_t*>(piece)[group > 0];
            pieces[r].codes = {uint32_t(half), uint32_t(half >> 32), uint32_t(half), uint32_t(half >> 32)};
          }
        }
      }
      LSG_UNROLLED(r, Rows::kRows) Format::decode(pieces[r], group, weights[r]);
      const uint4* own = stage + Shape::token_unit(lane * kGroups + group);
      LSG_UNROLLED(octet, kOctets) {
        const uint4 x = own[octet * 8 * Shape::kTokenUnits];
        LSG_UNROLLED(tile, Shape::kTiles) {
          accumulate(sums[octet][tile], weights[2 * tile], weights[2 * tile + 1], x);
        }
      }
    }
    spare = current, current = current + 1 == Shape::kStages ? 0 : current + 1;
  }
  LSG_UNROLLED(octet, kOctets) rows.store(sums[octet], 8 * octet, pairs.targets + 8 * octet + lane % 4 * 2);
}

template <Role>
__global__ void __launch_bounds__(ManyTokens::kThreads, 8 / ManyTokens::kWarps)
    multiply_many(const __grid_constant__ Products products) {
  __shared__ ManyTokens::Pairs pairs;
  const int thread = threadIdx.x;
  const Wave wave = *products.wave;
  for (int index = blockIdx.y; index < wave.blocks; index += gridDim.y) {
    const Block block = products.blocks[wave.first_block + index];
    const Projection<ManyTokens::kTiles> rows(products, block, thread / 32, ManyTokens::kWarps);
    __syncthreads();  // The block before is done with shared memory.
    pairs.input_rows[thread] = rows.input_row(thread);
    __syncthreads();
    multiply_block<Format, ManyTokens::kPairs / 8>(rows, pairs, block.count);
  }
}

}  // namespace lsg
