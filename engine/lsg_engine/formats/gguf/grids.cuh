// The types whose codes are points of a grid, of four or eight weights each. A lane takes 64 adjacent weights.
#pragma once
#include <type_traits>

#include "blocks.cuh"

namespace lsg {

// The type's gpu.cu names its grid in this macro. Each point's signed bytes are its weights.
constexpr uint64_t kPoints[] = {LSG_GRID};
constexpr int kPointCount = sizeof kPoints / sizeof *kPoints;

constexpr int weight_of(uint64_t point, int index) { return static_cast<int8_t>(point >> 8 * index); }

// The lowest weight in the grid that is above `floor`.
constexpr int level_above(int floor) {
  int lowest = 127;
  for (const uint64_t point : kPoints)
    if (const int weight = weight_of(point, 0); weight > floor && weight < lowest) lowest = weight;
  return lowest;
}

// Grids with eight weights in a point have only three levels.
constexpr bool kThreeLevels = kPoints[0] >> 32;
constexpr int kLowest = level_above(-128), kMiddle = level_above(kLowest), kHighest = level_above(kMiddle);

// A word for each point: its four weights, or the ranks of its eight, with the last four in the bytes' high halves.
struct Table {
  uint32_t words[kPointCount] = {};

  constexpr Table() {
    for (int index = 0; index < kPointCount; ++index) {
      uint32_t ranks = 0;
      for (int i = 0; i < 8; ++i) {
        const int weight = weight_of(kPoints[index], i);
        ranks |= ((weight > kLowest) + (weight > kMiddle)) << (i % 4 * 8 + i / 4 * 4);
      }
      words[index] = kThreeLevels ? ranks : kPoints[index];
    }
  }
};
__device__ const Table kTable;

struct Grid : Blocks<std::conditional_t<kThreeLevels, Palette, Affine>> {
  // One point of eight weights: scale * (level + shift).
  LSG_DEVICE static void point(float scale, float shift, uint32_t index, uint32_t (&out)[4]) {
    const Palette palette(scale * (kLowest + shift), scale * (kMiddle + shift), scale * (kHighest + shift));
    const uint32_t ranks = __ldg(kTable.words + index);
    palette.bytes(in_each_byte(ranks, 0, 4), in_each_byte(ranks, 4, 4), out);
  }

  // Two points of four weights.
  LSG_DEVICE static void points(float scale, uint32_t first, uint32_t second, uint32_t (&out)[4]) {
    Affine(scale, 0).bytes(__ldg(kTable.words + first), __ldg(kTable.words + second), out);
  }

  // Bit i of `signs` negates weight i. Each product moves two bits to a pair's sign bits, if `signs` is below 2^15.
  LSG_DEVICE static void negate(uint32_t signs, uint32_t (&out)[4]) {
    LSG_UNROLLED(i, 4) out[i] ^= signs * (0x40008000 >> 2 * i) & 0x80008000;
  }

  // Where seven signs are stored, the eighth makes the number of negative weights even.
  LSG_DEVICE static uint32_t with_eighth(uint32_t signs) { return signs + (__popc(signs) << 7); }
};

}  // namespace lsg
