// The kernel that prepares the gap after a step. pool/native/gap.hpp says what a gap is.
#pragma once
#include "handoff.cuh"

namespace lsg {

// A thread for each possible copy. Waits for the gap's plan, and turns it into the copies of that `wave`.
// The coming step's products wait for the wave, so its table can name the new experts already.
__global__ void receive_gap_plan(const __grid_constant__ Device device, const __grid_constant__ Layer coming,
                                 int wave) {
  DeviceState& state = *device.state;
  __shared__ int copies;
  if (threadIdx.x == 0) copies = 0;
  __syncthreads();
  const GapCopy copy = await(device, device.mailbox->gap + threadIdx.x, state.step);
  if (copy.expert >= 0 && copy.evicted >= 0) coming.slot_table[copy.evicted] = -1;
  __syncthreads();  // One copy may bring the very expert that another evicts.
  if (copy.expert >= 0) {
    if (copy.last_part == kParts) coming.slot_table[copy.expert] = copy.slot;
    char* record = coming.slot_memory + copy.slot * coming.expert_bytes;
    state.copies[atomicAdd(&copies, 1)] = {record, copy.row, copy.first_part, copy.last_part};
  }
  __syncthreads();
  if (threadIdx.x == 0) state.waves[wave] = {0, 0, 0, copies}, state.link_free_since = now_ns();
}

}  // namespace lsg
