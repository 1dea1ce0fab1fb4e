// The kernels that end a step: they wait for the CPU's sum, and add the device's results to it.
#pragma once
#include "handoff.cuh"

namespace lsg {

// A thread reads 16 bytes of the CPU's sum, so that a warp asks the host for each line once.
constexpr int kSumWidth = 4, kSumThreads = 512;

// Gives every thread the result of `ask`, which only the first thread block to arrive calls. Reads of one address on
// the host wait for each other, so each further thread block that asked would add a round trip over PCIe.
template <typename Ask>
LSG_DEVICE bool ask_once(Question& question, const Ask& ask) {
  __shared__ Question::Answer answer;
  if (threadIdx.x == 0) {
    if (gridDim.x == 1 || atomicAdd(&question.askers, 1) == 0) {
      *static_cast<volatile Question::Answer*>(&question.answer) = answer = ask() ? Question::kYes : Question::kNo;
    } else {
      while ((answer = read_fresh(&question.answer)) == Question::kOpen) continue;
      __threadfence();
    }
  }
  __syncthreads();
  return answer == Question::kYes;
}

LSG_DEVICE void require_no_failure(uint32_t failed) {
  assert(!failed && "lsg_engine: the CPU experts or the disk failed");
}

// Runs beside the last wave's products. Copies the CPU's sum into VRAM if the sum is there already, and never waits.
// Later, the gap's copy makes each read from the host take several times as long.
__global__ void __launch_bounds__(kSumThreads) receive_sum(const __grid_constant__ Device device) {
  DeviceState& state = *device.state;
  const auto is_there = [&] {
    const bool is_computed = read_fresh(&device.mailbox->computed) == state.step;
    return __threadfence(), is_computed;
  };
  if (!state.cpu_has_work || !ask_once(state.is_sum_early, is_there)) return;
  const int at = blockIdx.x * kSumThreads + threadIdx.x;
  const uint32_t failed = at == 0 ? read_fresh(&device.mailbox->failed) : 0;
  reinterpret_cast<uint4*>(state.cpu_sum)[at] = load_fresh(device.mailbox->out + kSumWidth * at);
  require_no_failure(failed);
}

// One thread. Waits for the CPU's sum as long as one kernel may, and then leaves the rest to the next kernel.
__global__ void pause_for_cpu(const __grid_constant__ Device device) {
  const DeviceState& state = *device.state;
  for (const uint64_t start = now_ns(); state.cpu_has_work && now_ns() - start < device.patience_ns;)
    if (static_cast<int32_t>(read_fresh(&device.mailbox->computed) - state.step) >= 0) return;
}

// Adds up each token's results: those of the device's pairs, and the CPU's sum.
__global__ void __launch_bounds__(kSumThreads) combine(const __grid_constant__ Step step) {
  const auto& [device, layer, request, batch, rows_follow] = step;
  DeviceState& state = *device.state;
  constexpr int kWidth = kHidden % kSumWidth ? 1 : kSumWidth, kAtOnce = 8;
  struct alignas(2 * kWidth) Values {
    uint16_t each[kWidth];
  };
  const bool from_cpu = state.cpu_has_work, from_host = state.is_sum_early.answer != Question::kYes;
  const int real_tokens = batch.real_tokens(request.tokens);
  const int64_t count = int64_t{request.tokens} * (kHidden / kWidth), threads = gridDim.x * blockDim.x;
  for (int64_t first = blockIdx.x * blockDim.x; first < count; first += threads) {
    const int64_t at = min(first + threadIdx.x, count - 1);
    const int token = at / (kHidden / kWidth), col = at % (kHidden / kWidth) * kWidth;
    float sums[kWidth] = {};
    const bool uses_device = token < real_tokens && !request.cpu_only(request.is_draft(token));
    for (int done = 0; done < request.top_k && uses_device; done += kAtOnce) {
      Values values[kAtOnce];
      bool computed[kAtOnce];
      LSG_UNROLLED(i, kAtOnce) {
        const int pair = token * request.top_k + min(done + i, request.top_k - 1), expert = batch.ids[pair];
        values[i] = *reinterpret_cast<const Values*>(batch.pair_out + int64_t{pair} * kHidden + col);
        computed[i] = done + i < request.top_k && expert >= 0 && expert < layer.experts && state.on_device[expert];
      }
      LSG_UNROLLED(i, kAtOnce) LSG_UNROLLED(j, kWidth) sums[j] += computed[i] ? widen<kHalf>(values[i].each[j]) : 0;
    }
    if (from_cpu) {
      if (from_host && first < threads)
        ask_once(state.has_sum_come,
                 [&] { return await(step.device, &step.device.mailbox->computed, state.step), true; });
      const float* cpu = (from_host ? device.mailbox->out : state.cpu_sum) + at * kWidth;
      const uint32_t failed = from_host && at == 0 ? read_fresh(&device.mailbox->failed) : 0;
      if constexpr (kWidth == 1) {
        sums[0] += read_fresh(cpu);
      } else {
        const uint4 read = load_fresh(cpu);
        const uint32_t bits[] = {read.x, read.y, read.z, read.w};
        LSG_UNROLLED(j, kWidth) sums[j] += __uint_as_float(bits[j]);
      }
      require_no_failure(failed);
    }
    Values result;
    LSG_UNROLLED(j, kWidth) result.each[j] = pack<kHalf>(sums[j], 0);
    reinterpret_cast<Values*>(batch.out)[at] = result;
  }
}

}  // namespace lsg
