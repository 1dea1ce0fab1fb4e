// What the device and the host exchange for one layer's step. On CUDA it lies in pinned memory, which both can read.
//
// The device counts how many tokens chose each expert, looks the experts up in its own table of slots, and posts the
// result as a report. It then computes the experts that it found. If it found them all, it goes on to the next layer,
// and the host reads the report later, only to keep its statistics. That is why reports lie in a ring.
//
// Otherwise the host answers with a plan, which gives each missing expert either to the CPU or to the link. The device
// copies the link's experts in waves and computes each wave as it arrives, while the CPU computes its own into `out`.
// Last, the device adds the two sums. The device posts nothing new before that, so there is only ever one plan.
//
// In decode, the host then plans the gap before the next layer, as gap.hpp describes, and the next step waits for that.
//
// Steps are numbered from 1. A side announces data by writing the step's number, after the data itself.
#pragma once
#include <cstdint>

namespace lsg {

constexpr int kMaxExperts = 2048;
constexpr int kMaxValues = 24 << 20;          // tokens x hidden, of a step in which the CPU takes part
constexpr int kMaxPairs = 65536;              // tokens x top_k, likewise
constexpr int kReportRing = 128;              // steps by which the device may run ahead of the host
constexpr int kParts = 64;                    // An expert can be copied in so many equal parts.
constexpr int kFirstCopyAhead = kMaxExperts;  // in the waves' list of copies
constexpr int kMaxGapCopies = 8, kMaxForeseenTokens = 8;

// A step's size, and what the settings allow in it. All of it is fixed when a CUDA graph is captured.
struct Request {
  int32_t layer, tokens, top_k;
  int32_t rows_per_request;  // in a verify batch, each request's first row is real and the rest are drafts
  int32_t prompt;            // whether the tokens are a prompt's, and not a decode step's
  int32_t use_slots, drafts_use_slots;
  int32_t cpu_may_help;  // if not, the device computes everything
  int32_t may_fetch;     // whether missing experts may cross the link within the step
  int32_t by_share;      // whether LSG_PCIE_SHARE, and not the measured rates, says how many cross
  int32_t waves;         // the device launches this many, whether the plan fills them or not
  int32_t wave_places;   // experts that fit in half of the stream buffer; 0 if the step may not use it
  int32_t block_pairs;   // pairs of one expert that the device computes together
  int32_t look_ahead;    // if not 0, one more wave brings experts of the next layer, and this is its `wave_places`
  int32_t gap_before;    // if not 0, the step is followed by a gap, which serves the layer of this number
  int32_t foresees;      // whether the device sends that layer's scores

  constexpr bool is_draft(int token) const { return token % rows_per_request != 0; }
  constexpr bool cpu_only(bool draft) const { return !use_slots || (draft && !drafts_use_slots); }
};

// How a step uses one expert.
struct alignas(8) Use {
  int32_t pairs;         // how many (token, expert) pairs the device is allowed to compute
  int16_t slot;          // where the device found it and computes those pairs, or -1
  uint8_t by_real_row;   // chosen by a token that is not a draft
  uint8_t has_cpu_only;  // chosen by a token that the settings keep off the device

  constexpr bool is_chosen() const { return pairs || has_cpu_only; }
};

// The device's own measurements of the link.
struct LinkTimes {
  uint64_t busy_ns, bytes;     // totals over all fetches so far
  uint64_t gap_ns, gap_bytes;  // of the copies in the gap before the last step
};

struct Report {
  alignas(128) uint32_t step;
  alignas(128) Request request;
  int32_t needs_plan;
  int32_t rows_follow;  // x, ids and weights are not there yet; `Mailbox::rows_sent` announces them
  LinkTimes link;
  uint64_t link_free_ns;  // the time since the last step that the link had for this layer
  Use uses[kMaxExperts];
};

// What the plan tells the device about one expert. -1 means that a field does not apply.
struct alignas(16) Order {
  static constexpr int16_t kEvicted = -2;  // as the slot: the expert has lost its slot

  int32_t first_block = -1;  // the device computes the expert; its blocks start here in the waves' list
  int16_t slot = -1;         // it lies in this slot, now and in later steps,
  int16_t place = -1;        // or for this step only, at this place in the stream buffer
  int16_t copy = -1;         // it has to be copied there, as this entry in the waves' list of copies,
  int16_t row = -1;          // from this row of the store
  int16_t ahead_place = -1;  // the next layer's expert of this number is copied to the buffer
  int16_t first_part = 0;    // `slot` holds the parts before this one already
};

struct alignas(16) Wave {
  int32_t first_block, blocks, first_copy, copies;
};

struct StepPlan {
  int32_t cpu_has_work;
  // The device reads the three at once, and reads of one cache line would wait for each other.
  alignas(128) Wave waves[kMaxExperts + 1];
  alignas(128) Order orders[kMaxExperts];
};

// A Score and a GapCopy carry their step's number, so that waiting for one needs no separate flag and no second read.
struct alignas(8) Score {
  float score;
  uint32_t step;
};
struct alignas(16) GapCopy {
  uint32_t step;
  int16_t expert = -1, slot = -1, row = -1, evicted = -1, first_part = 0, last_part = 0;
};

// Each side writes its own cache lines.
struct Mailbox {
  alignas(128) uint32_t rows_sent;
  uint32_t stalled;  // set by the device when it gives up waiting
  alignas(128) uint32_t planned;
  alignas(128) uint32_t computed;  // also the last report that the host has finished with
  uint32_t failed;                 // set by the host when the CPU experts or the disk report an error
  uint32_t pulse;                  // rises while the host waits for a disk that makes progress
  alignas(128) GapCopy gap[kMaxGapCopies];
  alignas(128) Score scores[kMaxForeseenTokens * kMaxExperts];  // a row for each token
  alignas(128) StepPlan plan;
  int32_t slot_numbers[kMaxExperts];  // 0, 1, 2...: a background fill copies one of these into the device's table
  Report reports[kReportRing];
  int32_t ids[kMaxPairs];
  float weights[kMaxPairs];
  alignas(128) uint16_t x[kMaxValues];
  float out[kMaxValues];
};

// Where one NUMA stripe of a layer's experts lies. If all are in RAM, an expert's row is its number. Otherwise the
// layer has only `own_rows`, and the further rows lie in a transit buffer.
struct Stripe {
  const char* base;
  int64_t bytes;
  const char* transit;
  int64_t own_rows;

  constexpr const char* at(int64_t row) const {
    return transit && row >= own_rows ? transit + (row - own_rows) * bytes : base + row * bytes;
  }
};

}  // namespace lsg
