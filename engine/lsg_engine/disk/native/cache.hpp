// A layer whose experts do not all fit in RAM. Brings each step's experts into rows, and says where they are.
//
// An expert lies in one of the layer's own rows, or for one step in a row of a transit buffer. Layers share the transit
// buffers, and neighbours use different ones if there are two. Rows change only at the start and at the end of the
// host's part of a step. The device has then finished all earlier steps, so nothing is still reading such a row.
#pragma once
#include "pool/native/cpu_side.hpp"
#include "pool/native/mailbox.h"
#include "readers.hpp"
#include "rows.hpp"

namespace lsg {

struct DiskOptions {
  int32_t threads, saves_under_way, least_copies;
  double stall_seconds, half_life, horizon;
};

struct CacheInfo {
  int32_t experts, rows, stripe_count;
  int32_t transit;  // which transit buffer the stripes name
  const Stripe* stripes;
  const int64_t* record_bytes;  // by stripe; a row may be longer
  const Extent* extents;
  int64_t extent_count;
  const uint64_t* checksums;  // by expert, or null
  int64_t* uses;              // as LayerInfo has them
  CpuSide cpu;
};

class RamCache;

// What a rank's layers share.
struct Disk {
  explicit Disk(const DiskOptions& options)
      : options(options),
        forecast(options.half_life, options.horizon),
        readers(options.threads, options.stall_seconds) {}

  const DiskOptions options;
  Forecast forecast;
  std::vector<std::unique_ptr<RamCache>> layers;
  RamCache* transit_users[2] = {};
  std::atomic<int64_t> ram_hits{0}, disk_hits{0}, saves{0};
  Readers readers;  // last, so that they stop before the layers go
};

class RamCache {
 public:
  RamCache(Disk& disk, const CacheInfo& info)
      : chosen(info.experts),
        needed(info.experts),
        late(info.experts),
        disk_(disk),
        info_(info),
        stripes_(info.stripes, info.stripes + info.stripe_count),
        rows_(info.experts, info.rows),
        reads_(info.experts),
        saved_(info.experts),
        transit_row_(info.experts, -1),
        records_(info.experts * info.stripe_count) {
    for (int64_t at = 0; at < info.extent_count; ++at) reads_[info.extents[at].expert].source.add(info.extents[at]);
    for (int expert = 0; expert < info.experts; ++expert) {
      reads_[expert].source.checksum = info.checksums ? info.checksums + expert : nullptr;
      reads_[expert].source.plan({info.record_bytes, info.record_bytes + info.stripe_count});
      locate(expert, expert);  // Until the first step, the CPU can be timed on any rows.
    }
    if (!disk.layers.empty() && disk.layers.back()->info_.transit != info.transit) disk.layers.back()->next_ = this;
  }

  // By expert. The caller sets the first two before `begin`.
  std::vector<char> chosen;  // by a token of this step
  std::vector<char> needed;  // in RAM, since no slot serves all of those tokens
  std::vector<char> late;    // still being read when the step began

  const std::vector<char>& kept() const { return rows_.kept; }
  int row(int expert) const { return rows_.kept[expert] ? rows_.row_of(expert) : transit_row_[expert]; }
  bool has_read(int expert) const { return reads_[expert].done; }
  const Whereabouts* whereabouts() const { return &whereabouts_; }

  void join_pool(const Residency* slots, uint32_t* pulse) { slots_ = slots, pulse_ = pulse; }

  // Starts to fill the rows, in the background. The first `slots` of the `likeliest` will be in slots.
  void load(const int32_t* likeliest, int slots) {
    const int others = info_.experts - slots, spare = rows_.count() - others;
    const int copies = spare > 0 ? spare : std::min({disk_.options.least_copies, slots, rows_.count()});
    for (int row = 0; row < rows_.count(); ++row) {
      const int expert = likeliest[slots - copies + row];
      rows_.give(row, expert), aim(expert);
      disk_.readers.start_in_background(reads_[expert], double(row) / rows_.count());
    }
    disk_.forecast.assume(rows_.histories, info_.uses);
  }

  // Starts the reads that the step needs.
  void begin(bool prompt) {
    collect_saves();
    take_transit(prompt);
    for (int expert = 0; expert < info_.experts && !prompt; ++expert)
      disk_.forecast.note_step(rows_.histories[expert], chosen[expert]);
    int from_ram = 0, from_disk = 0;
    for (int expert = 0; expert < info_.experts; ++expert) {
      late[expert] = needed[expert] && bring(expert, !prompt);
      if (needed[expert]) locate(expert, row(expert)), ++(late[expert] ? from_disk : from_ram);
    }
    if (!prompt) disk_.ram_hits += from_ram, disk_.disk_hits += from_disk;
    // A prompt that uses half of this layer will use much of the next, and the disk would idle until then.
    if (prompt && next_ && 2 * std::count(chosen.begin(), chosen.end(), true) >= info_.experts) next_->read_ahead();
  }

  // Before `begin`: starts to read the experts that the step is at `least` so likely to need, into rows of their own.
  void expect(const std::vector<float>& likelihoods, float least) {
    const auto may_go = [&](int other) { return !likelihoods[other] && !has_slot(other) && has_read(other); };
    for (int expert = 0; expert < info_.experts; ++expert) {
      if (likelihoods[expert] < least || row(expert) >= 0 || has_slot(expert)) continue;
      const int own = rows_.row_for(disk_.forecast.after_step(rows_.histories[expert], true), disk_.forecast, may_go);
      if (own >= 0) rows_.give(own, expert), aim(expert), disk_.readers.start(reads_[expert]);
    }
  }

  // Both return false after a fault.
  bool await(int expert) { return disk_.readers.await(reads_[expert], pulse_); }
  bool await_late() {
    for (int expert = 0; expert < info_.experts; ++expert)
      if (late[expert] && !await(expert)) return false;
    return true;
  }

  bool await_all() {
    for (int expert = 0; expert < info_.experts; ++expert)
      if (rows_.kept[expert] && !await(expert)) return false;
    return true;
  }

  // At the end of a decode step: at most `room` copies from slots into rows. Each must set its `saved` as it lands.
  const std::vector<Save>& choose_saves(const Forecast& forecast, int room) {
    const int most = disk_.options.saves_under_way;
    const auto in_use = [&](int expert) { return needed[expert] || !reads_[expert].done || slots_->is_in_gap(expert); };
    new_saves_.clear();
    rows_.choose_saves(*slots_, forecast, most, std::min<int>(room, most - saving_.size()), in_use, new_saves_);
    for (const Save& save : new_saves_) saving_.push_back(save.expert);
    disk_.saves += static_cast<int64_t>(new_saves_.size());
    return new_saves_;
  }
  std::atomic<bool>* saved(int expert) { return &saved_[expert]; }

  // A whole step, for a rank that has no pool. Returns as the CPU's experts do.
  int forward(const void* x, const int32_t* ids, const float* weights, int tokens, int top_k, float* out, bool prompt) {
    chosen.assign(info_.experts, false);
    for (int64_t pair = 0; pair < int64_t{tokens} * top_k; ++pair)
      if (ids[pair] >= 0 && ids[pair] < info_.experts) chosen[ids[pair]] = true;
    needed = chosen;
    if (!prompt) count_uses(info_.uses, chosen);
    begin(prompt);
    return info_.cpu.entry(info_.cpu.handle, x, ids, weights, tokens, top_k, out, &whereabouts_);
  }

 private:
  bool has_slot(int expert) const { return slots_ && slots_->has_slot(expert); }

  void locate(int expert, int row) {
    for (int stripe = 0; stripe < info_.stripe_count; ++stripe)
      records_[stripe * info_.experts + expert] = stripes_[stripe].at(row);
  }

  // Tells the expert's read where its row is.
  void aim(int expert) {
    reads_[expert].records.clear();
    for (const Stripe& stripe : stripes_) reads_[expert].records.push_back(const_cast<char*>(stripe.at(row(expert))));
  }

  // Returns whether the expert is still being read. A new expert `may_stay`, or only passes through.
  bool bring(int expert, bool may_stay) {
    Read& read = reads_[expert];
    if (row(expert) >= 0) return !read.done && (disk_.readers.hurry(read), true);
    const auto may_go = [&](int other) { return !needed[other] && !has_slot(other) && has_read(other); };
    const int own = may_stay && !has_slot(expert) ? rows_.row_for(rows_.histories[expert], disk_.forecast, may_go) : -1;
    if (own >= 0) {
      rows_.give(own, expert);
    } else {
      transit_row_[expert] = rows_.count() + transit_rows_used_++;
    }
    aim(expert);
    disk_.readers.start(read);
    return true;
  }

  void read_ahead() {
    take_transit(false);
    order_.resize(info_.experts);
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(), [&](int a, int b) { return info_.uses[a] > info_.uses[b]; });
    for (int expert : order_)
      if (!has_slot(expert)) bring(expert, false);
    has_read_ahead_ = true;
  }

  // Empties the transit buffer, except for needed experts that were read ahead for this `prompt`.
  void take_transit(bool prompt) {
    RamCache* user = std::exchange(disk_.transit_users[info_.transit], this);
    const bool keeps = std::exchange(has_read_ahead_, false) && prompt && user == this;
    if (user) user->leave_transit(keeps);
  }

  void leave_transit(bool keeps_needed) {
    if (!transit_rows_used_) return;
    const auto leaves = [&](int expert) { return transit_row_[expert] >= 0 && !(keeps_needed && needed[expert]); };
    for (int expert = 0; expert < info_.experts; ++expert)
      if (leaves(expert) && !reads_[expert].done) disk_.readers.abandon(reads_[expert]);
    for (int expert = 0; expert < info_.experts; ++expert) {
      if (!leaves(expert)) continue;
      if (!reads_[expert].done && disk_.readers.await_idle(reads_[expert], pulse_)) reads_[expert].done = true;
      transit_row_[expert] = -1;
    }
    if (!keeps_needed) transit_rows_used_ = 0;
  }

  void collect_saves() {
    const auto has_landed = [&](int expert) {
      return saved_[expert].exchange(false, std::memory_order_acquire) && (rows_.kept[expert] = true);
    };
    saving_.erase(std::remove_if(saving_.begin(), saving_.end(), has_landed), saving_.end());
  }

  Disk& disk_;
  const CacheInfo info_;
  const std::vector<Stripe> stripes_;
  Rows rows_;
  std::vector<Read> reads_;
  std::vector<std::atomic<bool>> saved_;
  std::vector<int> transit_row_, saving_, order_;
  std::vector<Save> new_saves_;
  std::vector<const char*> records_;
  int transit_rows_used_ = 0;
  bool has_read_ahead_ = false;
  RamCache* next_ = nullptr;
  const Residency* slots_ = nullptr;
  uint32_t* pulse_ = nullptr;
  const Whereabouts whereabouts_{records_.data(), late.data(), this, [](void* cache) {
                                   RamCache& own = *static_cast<RamCache*>(cache);
                                   return own.await_late() ? nullptr : own.disk_.readers.fault();
                                 }};
};

}  // namespace lsg
