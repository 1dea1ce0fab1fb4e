// What Python passes for a step, and what the kernels keep between them. library.py declares the same structs.
#pragma once
#include "../../pool/native/mailbox.h"
#include "ptx.cuh"

namespace lsg {

// The pairs order[start : start + count] all chose the expert whose bytes lie at `record`.
struct alignas(16) Block {
  const char* record;
  int32_t start, count;
};

struct Copy {
  char* to;
  int32_t row;
  int16_t first_part = 0, last_part = kParts;
};

// What one thread block finds out for its whole grid.
struct Question {
  int32_t askers;
  enum Answer : int32_t { kOpen, kNo, kYes } answer;
};

constexpr int kMaxReceivedValues = 256 << 10;

// What the kernels keep between launches. Each rank has one, in VRAM.
struct DeviceState {
  uint32_t step;           // raised by `receive_plan`, once all of `route`'s thread blocks have read the number before
  uint32_t host_finished;  // Mailbox::computed, as last read
  int32_t needs_plan, cpu_has_work;
  uint32_t senders_done;
  LinkTimes link;
  LinkTimes link_ahead;  // of a gap or copy ahead, which must not write `link` while the next step's `route` reads it
  uint64_t link_free_since;  // the plan's arrival, the end of each copy for the step, and the gap's start
  Wave hits;
  Wave waves[kMaxExperts + 1];
  Copy copies[2 * kMaxExperts];
  int32_t start[kMaxExperts], pairs[kMaxExperts];  // each expert's run in `order`
  int32_t cursor[kMaxExperts];                     // and how far it has been written
  bool on_device[kMaxExperts];
  Question is_sum_early, has_sum_come;
  alignas(16) float cpu_sum[kMaxReceivedValues];  // if it is early
};

// The two streams beside the caller's, and the events that order them.
struct Streams {
  cudaStream_t link, arrivals;
  cudaEvent_t routed, planned, copied, computed[2], gap_planned, copied_ahead;
  // What the last step has left on `link` for the next layer, and the caller's stream has not waited for.
  enum { kNothing, kCopyAhead, kGap } open;
};

struct Device {
  Mailbox* mailbox;
  DeviceState* state;
  Streams* streams;
  uint64_t patience_ns;   // how long one kernel may wait for the host
  int32_t pauses;         // kernels that wait for the CPU before `combine` does
  int32_t follows_pulse;  // whether a kernel waits longer while Mailbox::pulse rises
};

// Byte offsets in a slot.
struct MatrixParts {
  int32_t codes, scales, global_scale, bias;
};

// Intermediate channels [first, first + size) of an expert.
struct StripeParts {
  int32_t first, size;
  MatrixParts gate, up, down;
};

// Layers whose experts differ in size share the same two halves, so that a copy into one never touches the other.
struct StreamBuffer {
  char* memory;
  int64_t half_bytes;

  LSG_DEVICE char* at(int place, int places_in_half, int64_t expert_bytes) const {
    const int half = place >= places_in_half;
    return memory + half * half_bytes + (place - half * places_in_half) * expert_bytes;
  }
};

struct Layer;
struct Batch;

// The blocks that one launch of the matrix kernels computes. Thread blocks go on to further blocks if the wave has more
// than was likely.
struct Work {
  const Wave* wave;
  const Block* blocks;
  int32_t likely_blocks;
};

// Launches one matrix's products, and returns a cudaError_t. Each format and shape has its own; see experts.cuh.
using Multiply = int (*)(cudaStream_t, const Layer*, const Request*, const Batch*, const Work*);

struct Layer {
  int32_t experts, slots;
  int64_t expert_bytes;
  char* slot_memory;
  StreamBuffer buffer;
  int32_t* slot_table;
  const Stripe* sources;     // the host store as the GPU sees it; this array is in host memory,
  const StripeParts* parts;  // and so is this array
  float alpha, limit;        // the activation's
  Multiply gate, up, down;   // `gate` is null unless the gate's format differs from up's
};

// As pool/router.py describes.
struct Router {
  enum : int32_t { kBf16, kFp16, kFloat } type;  // the weight's
  int32_t experts;
  const void* weight;
  const float *scale, *bias, *choice_bias;
  const uint16_t* rows;
};

struct Batch {
  const uint16_t* x;
  const int32_t* ids;
  const float* weights;
  uint16_t* out;
  int32_t* order;  // the device's pairs, grouped by expert
  Block *hit_blocks, *wave_blocks;
  uint16_t *inner, *pair_out;  // a row for each pair: `inner` in the order of `order`, `pair_out` in that of `ids`
  const int32_t* real_rows;    // If not null, the model's rows from this number on are padding, and choose no expert.
  int32_t first_row;           // of this batch, among the model's

  LSG_DEVICE int real_tokens(int tokens) const { return real_rows ? min(tokens, *real_rows - first_row) : tokens; }
};

}  // namespace lsg
