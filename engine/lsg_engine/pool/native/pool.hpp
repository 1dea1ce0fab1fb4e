// The host's side of a step: plan it, compute the CPU's pairs, start the fills. mailbox.h describes the exchange.
#pragma once
#include <cstdio>
#include <limits>
#include <memory>
#include <numeric>
#include <string>

#include "fill.hpp"
#include "gap_exchange.hpp"

namespace lsg {

struct Options {
  PlannerOptions planner;
  int32_t inflight, repeatable, probe;
  double stall_seconds;
};

struct Counters {
  int64_t hits, misses, admissions, evictions, fetches, fill_ns, fill_failed, fills, cpu_experts, cpu_ns, fetch_ns;
  int64_t gap_copies;
};

class Pool {
 public:
  Pool(const Options& options, const Link* link, Mailbox* mailbox)
      : options_(options),
        measures_(link && !options.repeatable),
        mailbox_(mailbox),
        planner_(options.planner),
        gaps_(mailbox, options.planner.policy, options.stall_seconds),
        filler_(link ? *link : kMemoryLink, options.inflight) {
    std::iota(mailbox->slot_numbers, mailbox->slot_numbers + kMaxExperts, 0);
  }

  int add_layer(const LayerInfo& info) {
    std::lock_guard lock(mutex_);
    auto layer = std::make_unique<Layer>(info);
    layer->cpu_curve = !measures_             ? CpuCurve::typical(layer->expert_bytes)
                       : info.timed_like >= 0 ? layers_[info.timed_like]->cpu_curve
                                              : info.cpu.time_curve(info.experts, info.hidden, layer->whereabouts());
    if (info.cache) info.cache->join_pool(&layer->residency, &mailbox_->pulse);
    layers_.push_back(std::move(layer));
    return static_cast<int>(layers_.size()) - 1;
  }

  // Answers the device's next report. False if there is none yet.
  bool answer_next() {
    if (!next_report()) return false;
    std::lock_guard lock(mutex_);
    if (const Report* report = next_report()) answer(*report);
    return true;
  }

  // Has the idle workers gather staged fills, until the next report comes. False if there were none.
  bool gather_fills() {
    if (!filler_.wants_help()) return false;
    std::lock_guard lock(mutex_);
    const auto help = [](void* context) {
      for (Pool& pool = *static_cast<Pool*>(context); !pool.next_report() && pool.filler_.gather_piece();) continue;
    };
    const CpuSide& cpu = layers_.front()->info.cpu;
    return !cpu.lend(cpu.handle, help, this);
  }

  // With slots in RAM, the caller is the device. It leaves a batch in the mailbox and its request in the first report.
  // Afterwards the mailbox's ids hold each pair's slot, or -1 for a pair that is in the CPU's sum. True if there is
  // one.
  bool answer_here() {
    std::lock_guard lock(mutex_);
    Report& report = mailbox_->reports[0];
    const Request& request = report.request;
    const Residency& residency = layers_[request.layer]->residency;
    std::fill_n(report.uses, residency.experts(), Use{0, -1, 0, 0});
    for_each_pair(request, [&](int, int token, int expert) {
      Use& use = report.uses[expert];
      request.cpu_only(request.is_draft(token)) ? use.has_cpu_only = 1 : ++use.pairs;
      use.by_real_row |= !request.is_draft(token);
    });
    report.needs_plan = 1;
    answer(report);
    std::vector<int32_t> slots(request.tokens * request.top_k, -1);
    for_each_pair(request, [&](int pair, int token, int expert) {
      if (!request.cpu_only(request.is_draft(token))) slots[pair] = mailbox_->plan.orders[expert].slot;
    });
    std::copy(slots.begin(), slots.end(), mailbox_->ids);
    return mailbox_->plan.cpu_has_work;
  }

  void ready_slots(int index, int32_t* slot_of_expert) {
    std::lock_guard lock(mutex_);
    Layer& layer = *layers_[index];
    layer.collect_landed();
    for (int expert = 0; expert < layer.residency.experts(); ++expert)
      slot_of_expert[expert] = layer.residency.ready_slot(expert);
  }

  // Fills empty slots with these experts, in order, and evicts nothing. If the layer has experts on disk, this waits
  // for their reads, and the caller must `drain` before any other layer uses the transit buffer.
  void seed(int index, const int32_t* experts, int count) {
    std::lock_guard lock(mutex_);
    Layer& layer = *layers_[index];
    std::vector<Admission> admissions;
    for (int i = 0, slot = 0; i < count; ++i) {
      while (slot < layer.info.slots && layer.residency.expert_in(slot) >= 0) ++slot;
      if (slot == layer.info.slots || layer.residency.has_slot(experts[i])) continue;
      layer.residency.admit(experts[i], slot);
      admissions.push_back({experts[i], slot});
    }
    admissions_ += static_cast<int64_t>(admissions.size());
    planner_.forecast().assume(layer.residency.histories, layer.info.uses);
    if (RamCache* cache = layer.info.cache) {
      for (auto [expert, slot] : admissions) cache->needed[expert] = true;
      cache->begin(true);
      if (!cache->await_late()) return;
    }
    start_fills(layer, admissions);
  }

  // Catches up with the device's reports, and waits for every fill. False if they did not land in time.
  bool drain() {
    while (answer_next()) continue;
    std::lock_guard lock(mutex_);
    filler_.submit(held_fills_);
    held_fills_.clear();
    if (!filler_.drain(options_.stall_seconds)) return false;
    for (auto& layer : layers_) layer->collect_landed();
    return true;
  }

  // For a layer whose experts have changed in the store.
  void drop_partial_experts(int index) {
    std::lock_guard lock(mutex_);
    layers_[index]->residency.drop_partial_experts();
  }

  void change(int32_t window, double pcie_share) {
    std::lock_guard lock(mutex_);
    planner_.change(window, pcie_share);
  }

  // Takes no lock, so that it answers during a stall too.
  Counters counters() const {
    return {.hits = hits_,
            .misses = misses_,
            .admissions = admissions_ + gaps_.admissions,
            .evictions = evictions_ + gaps_.evictions,
            .fetches = fetches_,
            .fill_ns = filler_.busy_ns() + fetch_ns_,
            .fill_failed = filler_.failed(),
            .fills = fills_,
            .cpu_experts = cpu_experts_,
            .cpu_ns = cpu_ns_,
            .fetch_ns = fetch_ns_,
            .gap_copies = gaps_.copied_parts / kParts};
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::duration<double, std::nano>;
  static constexpr int kProbePairs = 32;
  static constexpr int kQueuedDirect = 8;  // times LK_POOL_INFLIGHT

  using Layer = PooledLayer;

  const Report* next_report() const {
    const uint32_t step = __atomic_load_n(&mailbox_->computed, __ATOMIC_RELAXED) + 1;
    const Report& report = mailbox_->reports[step % kReportRing];
    return __atomic_load_n(&report.step, __ATOMIC_ACQUIRE) == step ? &report : nullptr;
  }

  void answer(const Report& report) {
    const uint32_t step = report.step;
    const Request request = report.request;  // Once `computed` is written, the device may reuse the report.
    Layer& layer = *layers_[request.layer];
    layer.collect_landed();
    note_link(report);
    gaps_.note(report);
    const Layer* next = request.look_ahead ? layers_[request.layer + 1].get() : nullptr;
    note_choices(layer, report);
    planner_.plan(layer, next, report, background(layer), mailbox_->plan);
    const Outcome& outcome = planner_.outcome;
    last_link_ = outcome.cpu_experts ? &planner_.rates.link_beside_cpu(request.tokens) : &planner_.rates.link_ns_a_byte;
    // The device looks for a failure only when it reads the CPU's sum.
    if (layer.info.cache && report.needs_plan && !await_fetched_rows(*layer.info.cache))
      mailbox_->failed = mailbox_->plan.cpu_has_work = 1;
    if (report.needs_plan) __atomic_store_n(&mailbox_->planned, step, __ATOMIC_RELEASE);
    if (options_.probe && request.tokens * request.top_k <= kProbePairs) probe(layer, report);
    // The disk should not idle while the CPU waits for it. Without a disk, guessing would only hold up the CPU.
    Layer* coming = request.gap_before ? layers_[request.gap_before].get() : nullptr;
    if (coming && coming->info.cache) gaps_.guess(*coming, request, step);
    if (outcome.cpu_experts && !compute(layer, report)) mailbox_->failed = 1;
    __atomic_store_n(&mailbox_->computed, step, __ATOMIC_RELEASE);
    if (coming && !coming->info.cache) gaps_.guess(*coming, request, step);
    if (coming) gaps_.post_plan(*coming, request, step, planner_, background(*coming).backlog_ns);
    layer.foresight.learn(chosen_);
    // Fills start last, when the device turns to attention and the memory bus falls idle.
    start_fills(layer, planner_.fills);
    if (layer.info.cache && !request.prompt) start_saves(layer);
    layer.residency.end_gap();
    // A prompt uses nearly every expert, so its hit rate would only show the share of experts that have slots.
    if (!request.prompt) hits_ += outcome.hits, misses_ += outcome.misses;
    fetches_ += outcome.fetches, admissions_ += outcome.admissions, evictions_ += outcome.evictions;
    cpu_experts_ += outcome.cpu_experts;
  }

  // Counts the step's experts, and starts to read the missing ones that are on disk.
  void note_choices(Layer& layer, const Report& report) {
    chosen_.resize(layer.info.experts);
    for (int expert = 0; expert < layer.info.experts; ++expert) chosen_[expert] = report.uses[expert].is_chosen();
    if (!report.request.prompt) count_uses(layer.info.uses, chosen_);
    RamCache* cache = layer.info.cache;
    if (!cache) return;
    cache->chosen = chosen_;
    for (int expert = 0; expert < layer.info.experts; ++expert) {
      const Use use = report.uses[expert];
      cache->needed[expert] = use.has_cpu_only || (use.pairs && use.slot < 0 && layer.residency.ready_slot(expert) < 0);
    }
    cache->begin(report.request.prompt);
  }

  // Tells the plan the row of each expert that crosses the link. False if one could not be read.
  bool await_fetched_rows(RamCache& cache) {
    bool are_there = true;
    for (size_t expert = 0; expert < chosen_.size(); ++expert)
      if (Order& order = mailbox_->plan.orders[expert]; order.copy >= 0)
        order.row = cache.row(expert), are_there &= cache.await(expert);
    return are_there;
  }

  template <typename Visit>
  void for_each_pair(const Request& request, const Visit& visit) const {
    const int experts = layers_[request.layer]->info.experts;
    for (int token = 0, pair = 0; token < request.tokens; ++token)
      for (int k = 0; k < request.top_k; ++k, ++pair)
        if (const int expert = mailbox_->ids[pair]; expert >= 0 && expert < experts) visit(pair, token, expert);
  }

  bool compute(const Layer& layer, const Report& report) {
    const Request& request = report.request;
    const auto have_rows_come = [&] { return __atomic_load_n(&mailbox_->rows_sent, __ATOMIC_ACQUIRE) == report.step; };
    if (report.rows_follow && !spin_until(have_rows_come, options_.stall_seconds)) return false;
    cpu_ids_.assign(request.tokens * request.top_k, -1);
    for_each_pair(request, [&](int pair, int token, int expert) {
      if (!planner_.on_device[expert] || request.cpu_only(request.is_draft(token))) cpu_ids_[pair] = expert;
    });
    const double ns = layer.info.cpu.compute(mailbox_->x, cpu_ids_.data(), mailbox_->weights, request.tokens,
                                             request.top_k, mailbox_->out, layer.whereabouts());
    if (ns < 0) return false;
    // A wait for the disk says nothing about the CPU.
    if (measures_ && !(layer.late && std::count(layer.late, layer.late + layer.info.experts, true)))
      planner_.rates.cpu_factor(request.tokens, planner_.outcome.fetches > 0)
          .measured(std::max(ns - kCpuStartNs, ns / 2) / planner_.outcome.cpu_curve_ns);
    cpu_ns_ += static_cast<int64_t>(ns);
    return true;
  }

  void note_link(const Report& report) {
    const Request& request = report.request;
    const LinkTimes& link = report.link;
    const int64_t ns = link.busy_ns - fetch_ns_, bytes = link.bytes - fetch_bytes_;
    // Starting takes most of a short copy's time.
    const auto is_long = [&](int64_t copied) { return measures_ && copied > layers_[request.layer]->expert_bytes / 3; };
    if (ns > 0 && is_long(bytes)) last_link_->measured(double(ns) / bytes);
    fetch_ns_ = link.busy_ns, fetch_bytes_ = link.bytes;
    if (measures_ && request.prompt && request.layer == next_layer_ && bytes > 0) {
      // The estimate falls at once and rises slowly, because copying too much ahead holds up the next layer.
      double& idle = planner_.rates.link_idle_ns(request.tokens);
      idle = std::min<double>(report.link_free_ns, idle + (report.link_free_ns - idle) / 2);
    }
    next_layer_ = request.layer + 1;
    if (is_long(link.gap_bytes)) planner_.rates.link_ns_a_byte.measured(double(link.gap_ns) / link.gap_bytes);
  }

  // A slot is of no use while it waits for its fill, and staging is slow, so the staged path's queue is short.
  Background background(const Layer& layer) const {
    if (options_.repeatable) return {std::numeric_limits<int>::max(), 0};
    const int pending = filler_.pending(), most = options_.inflight * (layer.staged ? 1 : kQueuedDirect);
    const bool has_backlog = pending && !layer.staged;
    return {most - pending, has_backlog ? std::max(0.0, Nanoseconds(fills_end_ - Clock::now()).count()) : 0};
  }

  void start_fills(Layer& layer, const std::vector<Admission>& admissions) {
    if (admissions.empty() || mailbox_->failed) return;
    const LayerInfo& info = layer.info;
    for (auto [expert, slot] : admissions)
      held_fills_.push_back({&layer.stripes, info.cache ? info.cache->row(expert) : expert,
                             info.slot_memory + slot * layer.expert_bytes, info.ring, info.ring_stride,
                             info.slot_table ? info.slot_table + expert : nullptr, mailbox_->slot_numbers + slot,
                             &layer.landed[slot]});
    fills_ += static_cast<int64_t>(admissions.size());
    const Nanoseconds takes(admissions.size() * layer.expert_bytes * planner_.rates.link_ns_a_byte.get());
    fills_end_ = std::max(fills_end_, Clock::now()) + std::chrono::duration_cast<Clock::duration>(takes);
    submit_held_fills();
  }

  void start_saves(Layer& layer) {
    const LayerInfo& info = layer.info;
    for (auto [expert, slot, row] : info.cache->choose_saves(planner_.forecast(), background(layer).room))
      held_fills_.push_back({&layer.stripes, row, info.slot_memory + slot * layer.expert_bytes, info.ring,
                             info.ring_stride, nullptr, nullptr, info.cache->saved(expert), true});
    submit_held_fills();
  }

  // For a repeatable split, fills wait for `drain`, so that none lands at a moment that depends on timing.
  void submit_held_fills() {
    if (options_.repeatable) return;
    filler_.submit(held_fills_);
    held_fills_.clear();
  }

  void probe(const Layer& layer, const Report& report) const {
    std::string device, cpu;
    for (int expert = 0; expert < layer.info.experts; ++expert) {
      const Use use = report.uses[expert];
      const bool on_device = planner_.on_device[expert];
      if (use.pairs && on_device) device += " " + std::to_string(expert);
      if (use.has_cpu_only || (use.pairs && !on_device)) cpu += " " + std::to_string(expert);
    }
    std::fprintf(stderr, "lsg_engine split: layer %d, slots:%s, cpu:%s\n", report.request.layer, device.c_str(),
                 cpu.c_str());
  }

  const Options options_;
  const bool measures_;
  Mailbox* mailbox_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Layer>> layers_;
  Planner planner_;
  GapExchange gaps_;
  Estimate* last_link_ = &planner_.rates.link_ns_a_byte;  // The next report has the time of this step's fetches.
  std::vector<int32_t> cpu_ids_;
  std::vector<char> chosen_;
  std::vector<Fill> held_fills_;
  std::atomic<int64_t> hits_{0}, misses_{0}, admissions_{0}, evictions_{0}, fetches_{0}, fills_{0};
  std::atomic<int64_t> cpu_experts_{0}, cpu_ns_{0}, fetch_ns_{0};
  int64_t fetch_bytes_ = 0;
  int next_layer_ = -1;
  Clock::time_point fills_end_;  // when the link should have finished the fills under way
  Filler filler_;                // last, so that it stops before the layers go
};

}  // namespace lsg
