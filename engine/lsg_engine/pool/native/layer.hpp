// All that the host keeps of one layer: its planner's state, and where its experts and slots lie.
#pragma once
#include <atomic>

#include "cpu_side.hpp"
#include "disk/native/cache.hpp"
#include "gap.hpp"

namespace lsg {

struct LayerInfo {
  int32_t experts, slots, hidden, stripe_count;
  int32_t timed_like;  // an earlier layer whose experts take the CPU as long, or -1
  const Stripe* stripes;
  char* slot_memory;
  int32_t* slot_table;  // the device's own slot for each expert; null if it keeps none
  char* ring;
  int64_t ring_stride;
  CpuSide cpu;
  int64_t* uses;    // as `count_uses` keeps them
  RamCache* cache;  // null if all experts are in RAM
};

struct PooledLayer : PlannedLayer {
  explicit PooledLayer(const LayerInfo& given)
      : PlannedLayer{Residency(given.experts, given.slots), 0, given.hidden, {}, given.ring != nullptr},
        info(given),
        stripes(given.stripes, given.stripes + given.stripe_count),
        landed(given.slots) {
    for (const Stripe& stripe : stripes) expert_bytes += stripe.bytes;
    if (given.cache) kept = given.cache->kept().data(), late = given.cache->late.data();
  }

  const Whereabouts* whereabouts() const { return info.cache ? info.cache->whereabouts() : nullptr; }

  void collect_landed() {
    for (int slot = 0; slot < info.slots; ++slot)
      if (residency.filling(slot) && landed[slot].exchange(false, std::memory_order_acquire)) residency.land(slot);
  }

  LayerInfo info;
  std::vector<Stripe> stripes;
  std::vector<std::atomic<bool>> landed;
  GapLength gaps_before[Rates::kClasses][2][2];  // by whether the CPU, and the link, had work in the step before
};

}  // namespace lsg
