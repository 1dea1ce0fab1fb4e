// Launches one layer's step. It is kernels alone, with no call back to the host, so a CUDA graph can replay it.
//
//   the caller's stream:  route -> the hits' products ---------------------------> receive_sum -> combine
//   link:                      \-> receive_plan -> copy wave 0 -> copy wave 1 ... -> copy ahead    /
//   arrivals:                                                \-> wave 0's products -> wave 1's ... -/
//
// In decode, the link goes on with the gap's plan and copies. The next layer's `route` waits for that plan, and only
// its products for the copies, so that the link still works while the host plans the next step.
#include <algorithm>
#include <utility>

#include "fetch.cuh"
#include "gap.cuh"
#include "sum.cuh"

using namespace lsg;

namespace {

constexpr int kInlineValues = 32 << 10;  // A larger batch is too much for `route`'s one thread block to send.

// `experts` is how many the wave is likely to have. Returns a cudaError_t.
int multiply(cudaStream_t stream, const Step& step, const Wave* wave, const Block* blocks, int experts) {
  const auto& [device, layer, request, batch, rows_follow] = step;
  const int64_t pairs = int64_t{request.tokens} * request.top_k, own_pairs = pairs * experts / layer.experts;
  const Work work{wave, blocks, int32_t(std::min<int64_t>({pairs, experts + own_pairs / request.block_pairs, 65535}))};
  int error = 0;
  for (const Multiply matrix : {layer.gate, layer.up, layer.down})
    if (matrix && !error) error = matrix(stream, &layer, &request, &batch, &work);
  return error;
}

void copy_wave(const Step& step, const Layer& source, int wave, Fetch::Purpose purpose) {
  const Streams& streams = *step.device.streams;
  // The wave before last lies in the same half of the buffer, so its products must finish before this copy starts.
  if (wave >= 2 && purpose != Fetch::kGap) cudaStreamWaitEvent(streams.link, streams.computed[wave % 2]);
  Fetch fetch{step.device.state, wave, purpose, {}};
  std::copy_n(source.sources, kStripes, fetch.sources);
  const int blocks = step.request.prompt ? Fetch::kBlocksInPrompt : Fetch::kBlocksInDecode;
  launch<fetch_wave>(streams.link, blocks, Fetch::kThreads, fetch);
}

// Work launched on `later` from now on waits for all work launched on `earlier` so far.
void follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
  cudaEventRecord(event, earlier);
  cudaStreamWaitEvent(later, event);
}

}  // namespace

#pragma GCC visibility push(default)
// Chooses the matrix kernel, by its Request::block_pairs. FewTokens reads an expert again for every 8 tokens.
// Routing is uneven, so ManyTokens takes over well before the average expert has that many.
extern "C" int lsg_gpu_block_pairs(int tokens, int top_k, int experts) {
  const bool few = tokens <= kFewPairs || int64_t{tokens} * top_k <= kFewPairs / 2 * experts;
  return few ? kFewPairs : kManyPairs;
}

// `next` is the following layer, if the request looks ahead or has a gap, and `router` is that layer's. Returns a
// cudaError_t.
extern "C" int lsg_gpu_step(cudaStream_t stream, const Device* device, const Layer* layer, const Layer* next,
                            const Router* router, const Request* request, const Batch* batch) {
  const int64_t values = int64_t{request->tokens} * kHidden;
  const Step step{*device, *layer, *request, *batch, request->cpu_may_help && values > kInlineValues};
  Streams& streams = *device->streams;
  DeviceState* state = device->state;

  const bool follows_gap = std::exchange(streams.open, Streams::kNothing) == Streams::kGap;
  if (follows_gap) cudaStreamWaitEvent(stream, streams.gap_planned);
  const Router coming = request->foresees ? *router : Router{};
  const int routing = request->tokens > 2 ? 1024 : 256;
  launch<route>(stream, 1 + ceil_div(coming.experts, routing / kThreadsForScore), routing, step, coming);
  if (step.has_many_pairs())
    launch<group_many_pairs>(stream, ceil_div(request->tokens * request->top_k, 1024), 1024, step);
  follow(streams.link, stream, streams.routed);
  launch<receive_plan>(streams.link, 1, 256, step, next ? next->expert_bytes : 0);
  if (follows_gap) cudaStreamWaitEvent(stream, streams.copied_ahead);
  if (step.rows_follow) {
    follow(streams.arrivals, streams.link, streams.planned);
    launch<send_rows>(streams.arrivals, std::min<int64_t>(16, values / 8192), 256, step);
  }
  int error = 0;
  if (layer->slots && request->use_slots) error = multiply(stream, step, &state->hits, batch->hit_blocks, layer->slots);
  for (int wave = 0; wave < request->waves; ++wave) {
    if (request->may_fetch) copy_wave(step, *layer, wave, Fetch::kThisStep);
    follow(streams.arrivals, streams.link, streams.copied);
    const int experts = request->wave_places ? request->wave_places : layer->slots;
    if (!error) error = multiply(streams.arrivals, step, state->waves + wave, batch->wave_blocks, experts);
    cudaEventRecord(streams.computed[wave % 2], streams.arrivals);
  }
  const int64_t sum_blocks = (values - 1) / (kSumWidth * kSumThreads) + 1;
  if (request->may_fetch && request->cpu_may_help && !request->prompt && values <= kMaxReceivedValues) {
    cudaStreamWaitEvent(stream, streams.copied);
    launch<receive_sum>(stream, sum_blocks, kSumThreads, *device);
  }
  follow(stream, request->waves || step.rows_follow ? streams.arrivals : streams.link, streams.planned);
  if (request->look_ahead) {
    copy_wave(step, *next, request->waves, Fetch::kAheadInPrompt);
    cudaEventRecord(streams.copied_ahead, streams.link), streams.open = Streams::kCopyAhead;
  }
  for (int pause = 0; pause < device->pauses; ++pause) launch<pause_for_cpu>(stream, 1, 1, *device);
  launch<combine>(stream, std::min<int64_t>(sum_blocks, 256), kSumThreads, step);
  if (request->gap_before) {
    // The gap's plan comes after the CPU's sum, for which one kernel may not wait under a watchdog.
    if (device->pauses) follow(streams.link, stream, streams.routed);
    launch<receive_gap_plan>(streams.link, 1, kMaxGapCopies, *device, *next, request->waves);
    cudaEventRecord(streams.gap_planned, streams.link);
    copy_wave(step, *next, request->waves, Fetch::kGap);
    cudaEventRecord(streams.copied_ahead, streams.link), streams.open = Streams::kGap;
  }
  return error ? error : cudaGetLastError();
}
#pragma GCC visibility pop
