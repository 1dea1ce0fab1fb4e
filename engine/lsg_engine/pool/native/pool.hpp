// The host's side of a step: plan it, compute the CPU's pairs, start the fills.
#pragma once
#include <cstdio>
#include <limits>
#include <memory>
#include <string>

#include "balance.hpp"
#include "fill.hpp"
#include "split.hpp"

namespace lsg {

struct Options {
  int32_t window, inflight;
  int32_t decode, verify_resident, verify_pump, repeatable, probe;
  double pcie_share;  // negative: follow the measured balance
  double half_life, fill_margin;
};

using ExpertsEntry = int (*)(void* handle, const void* x, const int32_t* ids, const float* weights, int tokens,
                             int top_k, float* out);

struct LayerInfo {
  int32_t experts, slots, fragment_count;
  const Fragment* fragments;
  char* slot_memory;
  char* ring;
  int64_t ring_stride;
  ExpertsEntry entry;
  void* handle;
};

struct Counters {
  int64_t hits, misses, admissions, evictions, fetches, fill_ns, fill_failed;
};

class Pool {
 public:
  Pool(const Options& options, Link link, Mailbox* mailbox)
      : options_(options), mailbox_(mailbox), filler_(link, options.inflight) {}

  int add_layer(const LayerInfo& info) {
    std::lock_guard lock(mutex_);
    layers_.push_back(std::make_unique<Layer>(info, options_));
    return static_cast<int>(layers_.size()) - 1;
  }

  // Answers the request in the mailbox. The device goes on at `planned` and collects the CPU's sum at `computed`.
  void answer(uint32_t step) {
    std::lock_guard lock(mutex_);
    const Request request = mailbox_->request;
    Layer& layer = *layers_[request.layer];
    if (!options_.repeatable) layer.collect_landed();
    note_fetches();
    split_.plan(layer.residency, request, mailbox_->ids, rules(), mailbox_->plan);
    if (options_.probe && request.tokens * request.top_k <= kProbePairs) probe(request);
    // With no pair for the CPU, the device may write its next request as soon as it has the plan.
    const bool cpu_has_work = split_.cpu_experts > 0;
    __atomic_store_n(&mailbox_->planned, step, __ATOMIC_RELEASE);
    if (cpu_has_work) compute(layer, request);
    __atomic_store_n(&mailbox_->computed, step, __ATOMIC_RELEASE);
    // Fills start last, when the device turns to attention and the memory bus falls idle.
    start_fills(layer, split_.fills);
    hits_ += split_.hits, misses_ += split_.misses, fetches_ += split_.fetches, admissions_ += split_.fetches;
    evictions_ += layer.residency.evictions() - layer.evictions_counted;
    layer.evictions_counted = layer.residency.evictions();
  }

  void ready_slots(int index, int32_t* slot_of_expert) {
    std::lock_guard lock(mutex_);
    Layer& layer = *layers_[index];
    if (!options_.repeatable) layer.collect_landed();
    for (int expert = 0; expert < layer.residency.experts(); ++expert)
      slot_of_expert[expert] = layer.residency.ready_slot(expert);
  }

  // Fills free slots with these experts, in order, and evicts nothing.
  void seed(int index, const int32_t* experts, int count) {
    std::lock_guard lock(mutex_);
    Layer& layer = *layers_[index];
    std::vector<Admission> admissions;
    for (int i = 0, budget = fill_budget(); i < count && static_cast<int>(admissions.size()) < budget; ++i) {
      if (layer.residency.has_slot(experts[i])) continue;
      int slot = layer.residency.admit(experts[i], std::numeric_limits<double>::infinity());
      if (slot < 0) break;
      admissions.push_back({experts[i], slot});
    }
    start_fills(layer, admissions);
  }

  bool drain(double seconds) {
    std::lock_guard lock(mutex_);
    if (!filler_.drain(seconds)) return false;
    for (auto& layer : layers_) layer->collect_landed();
    return true;
  }

  // Takes no lock, so that it answers during a stall too.
  Counters counters() const {
    return {hits_, misses_, admissions_, evictions_, fetches_, filler_.busy_ns() + fetch_ns_, filler_.failed()};
  }

 private:
  static constexpr int kProbePairs = 32;
  static constexpr int kBackPressure = 8;  // times the fills in flight
  static constexpr int kTimedTokens = 64;  // larger batches are bound by arithmetic, not by memory

  struct Layer {
    Layer(const LayerInfo& given, const Options& options)
        : info(given),
          fragments(given.fragments, given.fragments + given.fragment_count),
          residency(given.experts, given.slots, options.window, options.half_life),
          landed(given.slots) {
      for (const Fragment& fragment : fragments) expert_bytes += fragment.bytes;
    }

    void collect_landed() {
      for (int slot = 0; slot < info.slots; ++slot)
        if (residency.filling(slot) && landed[slot].exchange(false, std::memory_order_acquire)) residency.land(slot);
    }

    LayerInfo info;
    std::vector<Fragment> fragments;
    Residency residency;
    std::vector<std::atomic<bool>> landed;
    int64_t expert_bytes = 0, evictions_counted = 0;
  };

  int fill_budget() const {
    // A slot is of no use while it waits for its fill, and gathers are slow, so their queue is short.
    const int most = layers_.front()->info.ring ? options_.inflight : kBackPressure * options_.inflight;
    return options_.repeatable ? std::numeric_limits<int>::max() : most - filler_.pending();
  }

  SplitRules rules() const {
    return {options_.decode != 0,      options_.verify_resident != 0,
            options_.verify_pump != 0, options_.pcie_share < 0 ? balance_.share() : options_.pcie_share,
            options_.fill_margin,      fill_budget()};
  }

  void compute(Layer& layer, const Request& request) {
    auto start = std::chrono::steady_clock::now();
    if (layer.info.entry(layer.info.handle, mailbox_->x, split_.cpu_ids.data(), mailbox_->weights, request.tokens,
                         request.top_k, mailbox_->out))
      mailbox_->failed = 1;
    std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
    if (request.tokens <= kTimedTokens) balance_.cpu_took(took.count(), split_.cpu_experts * layer.expert_bytes);
  }

  void note_fetches() {
    int64_t ns = mailbox_->fetch_ns, bytes = mailbox_->fetch_bytes;
    balance_.fetch_took(ns - fetch_ns_, bytes - fetch_bytes_);
    fetch_ns_ = ns, fetch_bytes_ = bytes;
  }

  void start_fills(Layer& layer, const std::vector<Admission>& admissions) {
    std::vector<Fill> fills;
    for (auto [expert, slot] : admissions)
      fills.push_back({&layer.fragments, expert, layer.info.slot_memory + slot * layer.expert_bytes, layer.info.ring,
                       layer.info.ring_stride, &layer.landed[slot]});
    filler_.submit(fills);
    admissions_ += static_cast<int64_t>(fills.size());
  }

  void probe(const Request& request) const {
    std::string device, cpu;
    for (int pair = 0; pair < request.tokens * request.top_k; ++pair)
      (split_.cpu_ids[pair] == mailbox_->ids[pair] ? cpu : device) += " " + std::to_string(mailbox_->ids[pair]);
    std::fprintf(stderr, "lsg_engine split: layer %d, slots:%s, cpu:%s\n", request.layer, device.c_str(), cpu.c_str());
  }

  Options options_;
  Mailbox* mailbox_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Layer>> layers_;
  Split split_;
  Balance balance_;
  std::atomic<int64_t> hits_{0}, misses_{0}, admissions_{0}, evictions_{0}, fetches_{0}, fetch_ns_{0};
  int64_t fetch_bytes_ = 0;
  Filler filler_;  // last, so that it stops before the layers go
};

}  // namespace lsg
