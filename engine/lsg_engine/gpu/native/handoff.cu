// The GPU's side of a step. All of it runs in kernels, through the pinned mailbox, so a CUDA graph can replay it.
#undef NDEBUG
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cassert>

#include "../../pool/native/mailbox.h"

using namespace lsg;

namespace {

struct DeviceState {
  uint32_t step;
  uint64_t fetch_started, fetch_ns, fetch_bytes;
  unsigned long long fetch_ended;
};

__device__ uint64_t now_ns() {
  uint64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

template <typename T>
__device__ T read_host(const T* from) {
  return *static_cast<const volatile T*>(from);
}

// An assertion ends the kernel and fails every later CUDA call, so no token is made from a missing answer.
__device__ void await(Mailbox* mailbox, const uint32_t* flag, uint32_t step, uint64_t patience_ns) {
  for (uint64_t start = now_ns(); read_host(flag) != step;) {
    if (now_ns() - start < patience_ns) continue;
    mailbox->stalled = 1;
    __threadfence_system();
    assert(!"lsg_engine: the CPU experts did not answer within LSG_STALL_SECONDS");
  }
  __threadfence_system();
}

__global__ void request_plan(Mailbox* mailbox, DeviceState* state, Request request, const uint16_t* x, int values,
                             const int32_t* ids, const float* weights, int32_t* plan, uint64_t patience_ns) {
  const int pairs = request.tokens * request.top_k;
  const int vectors = reinterpret_cast<uintptr_t>(x) % sizeof(uint4) ? 0 : values / 8;
  for (int i = threadIdx.x; i < vectors; i += blockDim.x)
    reinterpret_cast<uint4*>(mailbox->x)[i] = reinterpret_cast<const uint4*>(x)[i];
  for (int i = vectors * 8 + threadIdx.x; i < values; i += blockDim.x) mailbox->x[i] = x[i];
  for (int i = threadIdx.x; i < pairs; i += blockDim.x) mailbox->ids[i] = ids[i], mailbox->weights[i] = weights[i];
  if (threadIdx.x == 0) {
    if (state->fetch_ended) state->fetch_ns += state->fetch_ended - state->fetch_started, state->fetch_ended = 0;
    mailbox->request = request;
    mailbox->fetch_ns = state->fetch_ns, mailbox->fetch_bytes = state->fetch_bytes;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence_system();
    *static_cast<volatile uint32_t*>(&mailbox->requested) = ++state->step;
    await(mailbox, &mailbox->planned, state->step, patience_ns);
  }
  __syncthreads();
  for (int i = threadIdx.x; i < PlanLayout{pairs}.size(); i += blockDim.x) plan[i] = read_host(mailbox->plan + i);
}

// Reads each admitted expert's fragments from pinned memory straight into its slot.
__global__ void fetch_experts(DeviceState* state, const int32_t* plan, int pairs, const Fragment* fragments,
                              int fragment_count, char* slots, int64_t expert_bytes) {
  const int count = plan[PlanLayout::fetch_count];
  if (count == 0) return;
  const int64_t thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  if (thread == 0) state->fetch_started = now_ns(), state->fetch_bytes += count * expert_bytes;
  const int32_t* fetch = plan + PlanLayout{pairs}.fetches();
  for (int i = 0; i < count; ++i, fetch += 2) {
    auto* to = reinterpret_cast<uint4*>(slots + fetch[1] * expert_bytes);
    for (int f = 0; f < fragment_count; ++f) {
      auto* from = reinterpret_cast<const uint4*>(fragments[f].base + fetch[0] * fragments[f].bytes);
      const int64_t vectors = fragments[f].bytes / sizeof(uint4);
      for (int64_t at = thread; at < vectors; at += threads) to[at] = __ldcs(from + at);
      to += vectors;
    }
  }
  if (threadIdx.x == 0) atomicMax(&state->fetch_ended, static_cast<unsigned long long>(now_ns()));
}

template <typename T>
__global__ void combine(Mailbox* mailbox, const DeviceState* state, const int32_t* plan, const T* pair_out, int tokens,
                        int top_k, int hidden, T* out, uint64_t patience_ns) {
  const bool from_cpu = plan[PlanLayout::cpu_pairs] > 0;
  if (from_cpu && threadIdx.x == 0) {
    await(mailbox, &mailbox->computed, state->step, patience_ns);
    if (blockIdx.x == 0) assert(!read_host(&mailbox->failed) && "lsg_engine: the CPU experts failed");
  }
  __syncthreads();
  const int32_t* slot_of_pair = plan + PlanLayout{tokens * top_k}.slot_of_pair();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < tokens * hidden; i += gridDim.x * blockDim.x) {
    float sum = from_cpu ? read_host(mailbox->out + i) : 0.f;
    for (int pair = i / hidden * top_k, end = pair + top_k; pair < end; ++pair)
      if (slot_of_pair[pair] >= 0)
        sum += static_cast<float>(pair_out[static_cast<int64_t>(pair) * hidden + i % hidden]);
    out[i] = static_cast<T>(sum);
  }
}

}  // namespace

// Each returns a cudaError_t.
extern "C" {

int lsg_gpu_state_bytes() { return sizeof(DeviceState); }

int lsg_gpu_request(cudaStream_t stream, Mailbox* mailbox, void* state, int layer, int tokens, int top_k,
                    int rows_per_request, int hidden, const uint16_t* x, const int32_t* ids, const float* weights,
                    int32_t* plan, uint64_t patience_ns) {
  const int threads = tokens > 2 ? 1024 : 256;
  request_plan<<<1, threads, 0, stream>>>(mailbox, static_cast<DeviceState*>(state),
                                          {layer, tokens, top_k, rows_per_request}, x, tokens * hidden, ids, weights,
                                          plan, patience_ns);
  return cudaGetLastError();
}

int lsg_gpu_fetch(cudaStream_t stream, void* state, const int32_t* plan, int pairs, const Fragment* fragments,
                  int fragment_count, char* slots, int64_t expert_bytes) {
  fetch_experts<<<64, 512, 0, stream>>>(static_cast<DeviceState*>(state), plan, pairs, fragments, fragment_count, slots,
                                        expert_bytes);
  return cudaGetLastError();
}

int lsg_gpu_combine(cudaStream_t stream, Mailbox* mailbox, void* state, const int32_t* plan, void* pair_out, int tokens,
                    int top_k, int hidden, int is_fp16, void* out, uint64_t patience_ns) {
  const int blocks = std::min((tokens * hidden + 1023) / 1024, 32);
  auto launch = [&](auto* typed_out) {
    combine<<<blocks, 1024, 0, stream>>>(mailbox, static_cast<DeviceState*>(state), plan,
                                         static_cast<decltype(typed_out)>(pair_out), tokens, top_k, hidden, typed_out,
                                         patience_ns);
  };
  is_fp16 ? launch(static_cast<__half*>(out)) : launch(static_cast<__nv_bfloat16*>(out));
  return cudaGetLastError();
}
}
