// What the device and the host exchange for one layer's step. On CUDA it lies in pinned memory.
#pragma once
#include <cstdint>

namespace lsg {

constexpr int kMaxValues = 8 << 20;  // tokens x hidden
constexpr int kMaxPairs = 16384;     // tokens x top_k
constexpr int kBlockRows = 16;       // pairs of one slot that the device computes together

// A plan is an array of int32 whose layout follows from the number of pairs alone, so that a graph can capture it.
struct PlanLayout {
  int pairs;
  static constexpr int cpu_pairs = 0, fetch_count = 1;
  constexpr int slot_of_pair() const { return 4; }         // -1 unless the device computes the pair
  constexpr int order() const { return 4 + pairs; }        // the device's pairs, grouped by slot
  constexpr int blocks() const { return 4 + 2 * pairs; }   // (slot, start in order, count); count 0 is unused
  constexpr int fetches() const { return 4 + 5 * pairs; }  // (expert, slot) to copy before computing
  constexpr int size() const { return 4 + 7 * pairs; }
};

struct Request {
  int32_t layer, tokens, top_k;
  int32_t rows_per_request;  // in a verify batch, each request's first row is real and the rest are drafts
};

// Each side writes its own cache lines. A step's number is written last, after what it announces.
struct Mailbox {
  alignas(128) uint32_t requested;
  Request request;
  uint32_t stalled;  // set by the device when it gives up
  uint64_t fetch_ns, fetch_bytes;
  alignas(128) uint32_t planned;
  alignas(128) uint32_t computed;
  uint32_t failed;  // set by the host when the CPU experts report an error
  alignas(128) int32_t ids[kMaxPairs];
  float weights[kMaxPairs];
  int32_t plan[PlanLayout{kMaxPairs}.size()];
  alignas(128) uint16_t x[kMaxValues];
  float out[kMaxValues];
};

// Where one NUMA fragment of a layer's experts lies: expert e starts at base + e * bytes.
struct Fragment {
  const char* base;
  int64_t bytes;
};

}  // namespace lsg
