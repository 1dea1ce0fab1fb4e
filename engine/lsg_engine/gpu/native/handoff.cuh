// The kernels that talk to the host, through the pinned mailbox. pool/native/mailbox.h describes the exchange.
#pragma once
#undef NDEBUG
#include <cassert>
#include <cstring>

#include "arguments.h"
#include "foresee.cuh"

namespace lsg {

struct Step {
  Device device;
  Layer layer;
  Request request;
  Batch batch;
  int32_t rows_follow;

  // Beyond this, grouping the pairs is too much for `route`'s one thread block.
  __host__ __device__ bool has_many_pairs() const { return request.tokens * request.top_k > 4096; }
};

template <typename T>
LSG_DEVICE T read_fresh(const T* from) {
  if constexpr (sizeof(T) == sizeof(uint4)) {
    const uint4 bytes = load_fresh(from);
    T value;
    memcpy(static_cast<void*>(&value), &bytes, sizeof value);
    return value;
  } else {
    return *static_cast<const volatile T*>(from);
  }
}

LSG_DEVICE void announce(uint32_t* flag, uint32_t step) {
  __threadfence_system();
  *static_cast<volatile uint32_t*>(flag) = step;
}

LSG_DEVICE uint32_t step_of(uint32_t counter) { return counter; }
LSG_DEVICE uint32_t step_of(const GapCopy& copy) { return copy.step; }

// Waits until the host's counter or record has reached `step`, and returns it. If the host is dead, the assertion ends
// the kernel and fails every later CUDA call, so no token is ever made from a missing answer.
template <typename T>
LSG_DEVICE T await(const Device& device, const T* counter, uint32_t step) {
  uint32_t pulse = 0;
  for (uint64_t start = now_ns();;) {
    const T reached = read_fresh(counter);
    if (static_cast<int32_t>(step_of(reached) - step) >= 0) return __threadfence(), reached;
    if (now_ns() - start < device.patience_ns) continue;
    // A slow disk is no stall.
    if (const uint32_t latest = read_fresh(&device.mailbox->pulse); device.follows_pulse && latest != pulse) {
      pulse = latest, start = now_ns();
      continue;
    }
    announce(&device.mailbox->stalled, 1);
    assert(!"lsg_engine: the CPU experts did not answer within LSG_STALL_SECONDS");
  }
}

LSG_DEVICE void write_blocks(Block* blocks, const char* record, int start, int pairs, int block_pairs) {
  for (int done = 0; done < pairs; done += block_pairs)
    *blocks++ = {record, start + done, min(block_pairs, pairs - done)};
}

// Calls visit(pair, is_draft, expert) for this thread's pairs whose id is valid. It asks for several ids at once, since
// a prompt has tens of thousands and one thread block reads them all.
template <typename Visit>
LSG_DEVICE void for_each_pair(const Step& step, const Visit& visit) {
  constexpr int kAtOnce = 8;
  const int top_k = step.request.top_k, pairs = step.batch.real_tokens(step.request.tokens) * top_k;
  // Only a verify batch has draft tokens, so other batches skip the slow division in is_draft.
  const bool has_drafts = step.request.rows_per_request > 1;
  for (int first = threadIdx.x; first < pairs; first += kAtOnce * blockDim.x) {
    int experts[kAtOnce];
    LSG_UNROLLED(i, kAtOnce) experts[i] = first + i * blockDim.x < pairs ? step.batch.ids[first + i * blockDim.x] : -1;
    LSG_UNROLLED(i, kAtOnce) {
      const int pair = first + i * blockDim.x;
      if (experts[i] >= 0 && experts[i] < step.layer.experts)
        visit(pair, has_drafts && step.request.is_draft(pair / top_k), experts[i]);
    }
  }
}

// Copies the batch into the mailbox, for the CPU.
LSG_DEVICE void write_rows(const Step& step, int thread, int threads) {
  Mailbox& mailbox = *step.device.mailbox;
  const Batch& batch = step.batch;
  const int values = step.request.tokens * kHidden;
  for (int i = thread; i < values / 8; i += threads)
    reinterpret_cast<uint4*>(mailbox.x)[i] = reinterpret_cast<const uint4*>(batch.x)[i];
  for (int i = values / 8 * 8 + thread; i < values; i += threads) mailbox.x[i] = batch.x[i];
  const int real_pairs = batch.real_tokens(step.request.tokens) * step.request.top_k;
  for (int i = thread; i < step.request.tokens * step.request.top_k; i += threads)
    mailbox.ids[i] = i < real_pairs ? batch.ids[i] : -1, mailbox.weights[i] = batch.weights[i];
}

// The first thread block groups the pairs by expert, makes the blocks of the experts that are in slots, and posts the
// report. Any further thread blocks apply the `coming` layer's router.
__global__ void __launch_bounds__(1024)
    route(const __grid_constant__ Step step, const __grid_constant__ Router coming) {
  const auto& [device, layer, request, batch, rows_follow] = step;
  DeviceState& state = *device.state;
  __shared__ Use uses[kMaxExperts];
  __shared__ int pairs_placed, blocks_made, needs_plan;
  const int thread = threadIdx.x, threads = blockDim.x;
  const uint32_t number = state.step + 1;
  if (blockIdx.x > 0) {
    const int first = (blockIdx.x - 1) * (threads / kThreadsForScore);
    return foresee(coming, first, request.tokens, batch.real_tokens(request.tokens), number, device.mailbox->scores);
  }
  const uint64_t began = now_ns();

  // A background fill may write the table at any time, so each entry is read once.
  for (int expert = thread; expert < layer.experts; expert += threads)
    uses[expert] = {0, static_cast<int16_t>(read_fresh(layer.slot_table + expert)), 0, 0};
  if (thread == threads - 1) {
    pairs_placed = blocks_made = needs_plan = 0;
    if (number - state.host_finished > kReportRing)
      state.host_finished = await(device, &device.mailbox->computed, number - kReportRing);
  }
  __syncthreads();
  for_each_pair(step, [&](int, bool is_draft, int expert) {
    step.request.cpu_only(is_draft) ? void(uses[expert].has_cpu_only = 1) : void(atomicAdd(&uses[expert].pairs, 1));
    if (!is_draft) uses[expert].by_real_row = 1;
  });
  __syncthreads();

  Report& report = device.mailbox->reports[number % kReportRing];
  for (int expert = thread; expert < layer.experts; expert += threads) {
    const Use use = report.uses[expert] = uses[expert];
    const int start = use.pairs ? atomicAdd(&pairs_placed, use.pairs) : 0;
    // From here on, `uses[expert].pairs` is the expert's cursor in `order`.
    state.start[expert] = state.cursor[expert] = uses[expert].pairs = start;
    state.pairs[expert] = use.pairs;
    state.on_device[expert] = use.slot >= 0;
    if (use.has_cpu_only || (use.pairs && use.slot < 0)) needs_plan = 1;
    if (!use.pairs || use.slot < 0) continue;
    Block* blocks = batch.hit_blocks + atomicAdd(&blocks_made, ceil_div(use.pairs, request.block_pairs));
    write_blocks(blocks, layer.slot_memory + use.slot * layer.expert_bytes, start, use.pairs, request.block_pairs);
  }
  __syncthreads();
  if (needs_plan && request.cpu_may_help && !rows_follow) write_rows(step, thread, threads);
  if (thread == threads - 1) {
    report.request = request, report.needs_plan = needs_plan, report.rows_follow = rows_follow;
    report.link = state.link, report.link_free_ns = began - state.link_free_since;
    state.hits = {0, blocks_made, 0, 0};
    state.needs_plan = needs_plan, state.cpu_has_work = 0;
    state.is_sum_early = state.has_sum_come = {};
  }
  __syncthreads();
  if (thread == threads - 1) announce(&report.step, number);

  if (step.has_many_pairs()) return;
  for_each_pair(step, [&](int pair, bool is_draft, int expert) {
    if (!step.request.cpu_only(is_draft)) step.batch.order[atomicAdd(&uses[expert].pairs, 1)] = pair;
  });
}

// A thread for each pair. A thread block counts its own pairs first, so that it moves each expert's cursor only once.
__global__ void __launch_bounds__(1024) group_many_pairs(const __grid_constant__ Step step) {
  const auto& [device, layer, request, batch, rows_follow] = step;
  __shared__ int places[kMaxExperts];
  const int thread = threadIdx.x, threads = blockDim.x, pair = blockIdx.x * threads + thread;
  const int chosen = pair < batch.real_tokens(request.tokens) * request.top_k ? batch.ids[pair] : -1;
  const bool counts =
      chosen >= 0 && chosen < layer.experts && !request.cpu_only(request.is_draft(pair / request.top_k));
  for (int expert = thread; expert < layer.experts; expert += threads) places[expert] = 0;
  __syncthreads();
  const int rank = counts ? atomicAdd(places + chosen, 1) : 0;
  __syncthreads();
  for (int expert = thread; expert < layer.experts; expert += threads)
    if (places[expert]) places[expert] = atomicAdd(device.state->cursor + expert, places[expert]);
  __syncthreads();
  if (counts) batch.order[places[chosen] + rank] = pair;
}

// One thread block. Waits for the plan, if the step needs one, and turns it into the waves' copies and blocks.
__global__ void __launch_bounds__(256) receive_plan(const __grid_constant__ Step step, int64_t next_expert_bytes) {
  const auto& [device, layer, request, batch, rows_follow] = step;
  DeviceState& state = *device.state;
  const StepPlan& plan = device.mailbox->plan;
  const int thread = threadIdx.x, threads = blockDim.x;
  if (thread == 0) ++state.step;
  if (thread == 32) {
    const LinkTimes ahead = state.link_ahead;
    state.link = {state.link.busy_ns + ahead.busy_ns, state.link.bytes + ahead.bytes, ahead.gap_ns, ahead.gap_bytes};
    state.link_ahead = {};
  }
  if (!state.needs_plan) {
    for (int wave = thread; wave <= request.waves; wave += threads) state.waves[wave] = {};
    return;
  }
  if (thread == 0) await(device, &device.mailbox->planned, state.step), state.link_free_since = now_ns();
  __syncthreads();
  // Each read crosses PCIe and is slow, so different warps make the reads at the same time.
  if (thread == threads - 33) state.cpu_has_work = read_fresh(&plan.cpu_has_work);
  for (int wave = threads - 1 - thread; wave <= request.waves; wave += threads)
    state.waves[wave] = read_fresh(plan.waves + wave);
  for (int expert = thread; expert < layer.experts; expert += threads) {
    const Order order = read_fresh(plan.orders + expert);
    if (order.slot == Order::kEvicted) layer.slot_table[expert] = -1;
    if (order.ahead_place >= 0)
      state.copies[kFirstCopyAhead + order.ahead_place % request.look_ahead] = {
          layer.buffer.at(order.ahead_place, request.look_ahead, next_expert_bytes), expert};
    if (order.first_block < 0) continue;
    char* record = order.slot >= 0 ? layer.slot_memory + order.slot * layer.expert_bytes
                                   : layer.buffer.at(order.place, request.wave_places, layer.expert_bytes);
    if (order.slot >= 0) layer.slot_table[expert] = order.slot;
    if (order.copy >= 0) state.copies[order.copy] = {record, order.row, order.first_part};
    state.on_device[expert] = true;
    write_blocks(batch.wave_blocks + order.first_block, record, state.start[expert], state.pairs[expert],
                 request.block_pairs);
  }
}

// A large batch goes to the CPU only once the plan has given the CPU work.
__global__ void send_rows(const __grid_constant__ Step step) {
  DeviceState& state = *step.device.state;
  if (!state.cpu_has_work) return;
  write_rows(step, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
  __syncthreads();
  if (threadIdx.x > 0) return;
  __threadfence_system();
  if (atomicAdd(&state.senders_done, 1u) + 1 < gridDim.x) return;
  state.senders_done = 0;
  announce(&step.device.mailbox->rows_sent, state.step);
}

}  // namespace lsg
