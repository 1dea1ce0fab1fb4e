// Rows of BF16 or FP16 numbers, read and written as vectors of floats.
#pragma once
#include "cpu/native/workspace.hpp"

namespace lsg {

// `left` is how many numbers the row still has. A shorter load is filled with zeros.
struct Numbers {
  bool half;

  LSG_INLINE Floats load(const uint16_t* from) const { return half ? load_fp16(from) : load_bf16(from); }

  LSG_INLINE Floats load(const uint16_t* from, int left) const {
    if (left >= kLanes) return load(from);
    return load(reinterpret_cast<const uint16_t*>(Padded<2 * kLanes>(from, 2 * left).bytes));
  }

  LSG_INLINE void store(uint16_t* to, Floats values, int left = kLanes) const { store_16_bits(to, values, half, left); }
};

LSG_INLINE float total(Floats values) { return sum_each(values, values, values, values)[0]; }

LSG_INLINE float largest(Floats values) {
  float found = values[0];
  for (int lane = 1; lane < kLanes; ++lane) found = std::max(found, values[lane]);
  return found;
}

}  // namespace lsg
