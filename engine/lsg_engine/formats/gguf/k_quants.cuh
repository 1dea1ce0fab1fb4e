// The K types. Each half of a block has four runs of 32 weights, whose bits share the same bytes.
//
// Two lanes share a half, and each takes one side of it: 16 weights of every run. So a lane uses each bit that it
// reads, and has four scales.
#pragma once
#include "blocks.cuh"

namespace lsg {

template <typename Scaling>
struct KQuants : Blocks<Scaling> {
  LSG_DEVICE static int column(int unit) {
    return unit / 16 * 128 + unit / 2 % 4 * 32 + unit / 8 % 2 * 16 + unit % 2 * 8;
  }

  LSG_DEVICE static uint32_t half() { return quarter() / 2; }
  LSG_DEVICE static uint32_t side() { return quarter() % 2; }
  LSG_DEVICE static int run(int group) { return group / 2; }
  // Where a group's two words begin, in the lane's 16 bytes of a run.
  LSG_DEVICE static int word(int group) { return group % 2 * 2; }

  // The lane's 16 bytes of a field, of which each half of the block has `half_bytes`.
  LSG_DEVICE static Words<4> read_side(const char* field, int half_bytes) {
    return load_words<4>(field + half() * half_bytes + side() * 16);
  }

  // The lane's byte for each run, where the half has a byte for every 16 weights.
  LSG_DEVICE static uint32_t own_bytes(uint32_t first, uint32_t second) {
    return pick_bytes(first, second, 0x6420 + 0x1111 * side());
  }
};

// Q4_K and Q5_K begin with 16 bytes: d, dmin, and a scale and a minimum of six bits for each run.
struct KQuantsWithMinima : KQuants<Affine> {
  LSG_DEVICE static Affine affine(const Words<4>& head, int group) {
    const auto factor = [&](int which) {
      // The first half has its six bits together. The second has four in the last word, and two beside the first's.
      const uint32_t own = head[1 + which], low = half() ? head[3] >> 4 * which : own;
      const uint32_t runs = in_each_byte(low, 0, 4) | in_each_byte(own >> 2 * half(), 4, 2, 4);
      return times_byte(fp16(head[0] >> 16 * which), runs, run(group));
    };
    return {factor(0), -factor(1)};
  }
};

}  // namespace lsg
