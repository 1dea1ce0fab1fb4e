// Copies a wave's experts from pinned memory into VRAM.
//
// A kernel does this, and not the copy engine, because only a kernel can follow a plan that is made after the launch.
// That is what lets a CUDA graph stream weights. On PCIe 5, 16 thread blocks reach 95% of the copy engine's rate.
// A prompt has more, since its CPU makes the RAM answer later. In decode, more would only make other reads wait longer.
#pragma once
#include "arguments.h"
#include "shape.cuh"

namespace lsg {

struct Fetch {
  static constexpr int kBlocksInDecode = 16, kBlocksInPrompt = 64, kThreads = 256, kAtOnce = 4;
  DeviceState* state;
  int32_t wave;
  enum Purpose : int32_t { kThisStep, kAheadInPrompt, kGap } purpose;
  Stripe sources[kStripes];
};

// Where a part begins in a stripe of so many units. A warp reads 32 units at once, so no part begins within those.
LSG_DEVICE int first_unit(int part, int units) { return part == kParts ? units : units / kParts * part / 32 * 32; }

__global__ void __launch_bounds__(Fetch::kThreads) fetch_wave(const __grid_constant__ Fetch fetch) {
  DeviceState& state = *fetch.state;
  const Wave wave = state.waves[fetch.wave];
  if (wave.copies == 0) return;
  const int all = gridDim.x * Fetch::kThreads;
  const int thread = blockIdx.x * Fetch::kThreads + threadIdx.x;
  const uint64_t started = now_ns();
  int64_t bytes = 0;
  for (int index = 0; index < wave.copies; ++index) {
    const Copy copy = state.copies[wave.first_copy + index];
    auto* to = reinterpret_cast<uint4*>(copy.to);
    for (const Stripe& source : fetch.sources) {
      const auto* from = reinterpret_cast<const uint4*>(source.at(copy.row));
      const int units = source.bytes / sizeof(uint4);
      const int begin = first_unit(copy.first_part, units), end = first_unit(copy.last_part, units);
      for (int first = begin + thread; first < end; first += Fetch::kAtOnce * all) {
        uint4 values[Fetch::kAtOnce] = {};
        LSG_UNROLLED(i, Fetch::kAtOnce) if (first + i * all < end) values[i] = __ldcs(from + first + i * all);
        LSG_UNROLLED(i, Fetch::kAtOnce) if (first + i * all < end) to[first + i * all] = values[i];
      }
      to += units, bytes += (end - begin) * sizeof(uint4);
    }
  }
  // All threads move at much the same pace, so the first thread's time stands for the whole wave.
  if (thread > 0) return;
  const uint64_t ended = now_ns();
  LinkTimes& totals = fetch.purpose == Fetch::kThisStep ? state.link : state.link_ahead;
  if (fetch.purpose == Fetch::kGap)
    totals.gap_ns = ended - started, totals.gap_bytes = bytes;
  else
    totals.busy_ns += ended - started, totals.bytes += bytes;
  if (fetch.purpose == Fetch::kThisStep) state.link_free_since = ended;
}

}  // namespace lsg
