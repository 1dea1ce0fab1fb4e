// Turns a step's report into a plan: who computes each missing expert, and which experts get slots.
// It is the same for one token and for thousands. It has no threads and reads no clock.
#pragma once
#include "foresight.hpp"
#include "mailbox.h"
#include "rates.hpp"
#include "residency.hpp"
#include "split.hpp"
#include "waves.hpp"

namespace lsg {

// The tuned constants; pool.py's Policy explains each.
struct Policy {
  double half_life, fill_margin, horizon, fill_margin_beside_fetches, fill_charge;
  double gap_share, gap_most, gap_margin, guess_worth, guess_for_disk;
};

struct PlannerOptions {
  int32_t window;  // 0: an expert may be admitted on its first use
  int32_t verify_pump;
  double pcie_share;
  Policy policy;
};

struct PlannedLayer {
  Residency residency;
  int64_t expert_bytes, hidden;
  CpuCurve cpu_curve;
  bool staged;  // whether its slots fill through the ring
  // By expert, or null if all are in RAM: whether RAM keeps the expert, and whether the disk is still reading it.
  const char *kept = nullptr, *late = nullptr;
  Foresight foresight{residency.experts()};
  // By expert: whether the settings allowed a slot at the expert's last use.
  std::vector<char> may_enter = std::vector<char>(residency.experts());
  // The gain of the best expert for which the gaps have had no time lately.
  float unserved_gain = 0;
  bool has_gaps = false;

  bool is_kept(int expert) const { return !kept || kept[expert]; }
  bool is_late(int expert) const { return late && late[expert]; }
  // Not during a background fill or a gap's copy, nor if the expert would be left only on disk.
  bool may_evict(int expert) const {
    return residency.parts_of(expert) && !residency.is_in_gap(expert) && is_kept(expert);
  }
};

struct Admission {
  int expert, slot;
};

struct Background {
  int room;           // fills that may still start
  double backlog_ns;  // link time that the fills under way still need
};

struct Outcome {
  int hits = 0, misses = 0, fetches = 0, admissions = 0, evictions = 0, cpu_experts = 0;
  double cpu_curve_ns = 0;  // the CPU's work by its curve alone, to compare with what it takes
};

class Planner {
 public:
  explicit Planner(const PlannerOptions& options)
      : options_(options), forecast_(options.policy.half_life, options.policy.horizon) {}

  // A captured graph keeps its Request, so from now on the share alone says how a decode step's misses are split.
  void change(int32_t window, double pcie_share) {
    options_.window = window, options_.pcie_share = pcie_share, has_changed_ = true;
  }

  const Forecast& forecast() const { return forecast_; }
  bool admits_on_first_use() const { return !options_.window; }

  Rates rates;
  Outcome outcome;
  std::vector<Admission> fills;  // to be copied in the background
  std::vector<char> on_device;   // by expert: whether the device computes its `Use::pairs`

  // Writes `plan` only if the report needs one. `next` is the following layer, if the request looks ahead.
  void plan(PlannedLayer& layer, const PlannedLayer* next, const Report& report, Background background,
            StepPlan& plan) {
    const Request& request = report.request;
    outcome = {};
    fills.clear();
    waves_.begin(request);
    collect(layer, report);
    if (report.needs_plan) {
      std::fill_n(plan.orders, layer.residency.experts(), Order{});
      find_gains(layer, report);
      const int fetches = choose_fetches(layer, request, background);
      place(layer, request, fetches, background, plan);
      plan.cpu_has_work = outcome.cpu_experts > 0;
      choose_ahead(next, request);
      waves_.write(request, report.uses, ahead_, plan);
    }
  }

 private:
  struct Victim {
    int slot;
    float value;
  };
  static constexpr float kEmpty = -1;  // the value of an empty slot, below that of any expert
  static constexpr double kSafeIdleShare = 0.9;

  // Updates each expert's history, and sorts the chosen experts into hits and misses.
  void collect(PlannedLayer& layer, const Report& report) {
    const Request& request = report.request;
    Residency& residency = layer.residency;
    const float kept = request.prompt ? forecast_.kept_after(request.tokens) : 0;
    on_device.assign(residency.experts(), false);
    admissible_.assign(residency.experts(), false);
    for (int expert : waves_.brought_ahead()) on_device[expert] = true;
    misses_.clear();
    for (int expert = 0; expert < residency.experts(); ++expert) {
      const Use use = report.uses[expert];
      History& history = residency.histories[expert];
      const bool chosen = use.is_chosen(), counts = chosen && (use.by_real_row || options_.verify_pump);
      const bool recurs =
          admits_on_first_use() || history.age < options_.window || (request.prompt && request.wave_places);
      request.prompt ? forecast_.note_prompt(history, use.pairs, request.tokens, kept)
                     : forecast_.note_step(history, counts);
      if (!chosen) continue;
      if (counts) layer.may_enter[expert] = recurs;

      // A fill may have landed since the device looked.
      const int late_slot = use.pairs && use.slot < 0 ? residency.ready_slot(expert) : -1;
      if (late_slot >= 0) waves_.add_in_slot(expert, late_slot, kParts);
      const bool hit = use.pairs && (use.slot >= 0 || late_slot >= 0);
      ++(hit ? outcome.hits : outcome.misses);
      if ((on_device[expert] |= hit)) {
        if (use.has_cpu_only) give_to_cpu(layer, 1);
        continue;
      }
      admissible_[expert] =
          request.use_slots && counts && recurs && !residency.has_slot(expert) && layer.is_kept(expert);
      // The CPU reads an expert anyway for rows that must stay on the CPU, so fetching it would save nothing. And to
      // fetch an expert from disk, the whole plan has to wait for the read, which pays only in a prompt.
      const bool fetchable = request.may_fetch && !use.has_cpu_only && (request.prompt || !layer.is_late(expert));
      misses_.push_back({expert, use.pairs, forecast_.value(history), 0, fetchable, 1 - residency.share_of(expert)});
    }
  }

  // Matches the most promising misses with the least promising slots. A slot that this step reads is never taken.
  void find_gains(const PlannedLayer& layer, const Report& report) {
    const Residency& residency = layer.residency;
    victims_.clear();
    for (int slot = 0; slot < residency.slots(); ++slot) {
      const int expert = residency.expert_in(slot);
      if (expert < 0)
        victims_.push_back({slot, kEmpty});
      else if (layer.may_evict(expert) && !report.uses[expert].is_chosen())
        victims_.push_back({slot, forecast_.value(residency.histories[expert]) * residency.share_of(expert)});
    }
    const size_t wanted = std::min(victims_.size(), misses_.size());
    std::partial_sort(victims_.begin(), victims_.begin() + wanted, victims_.end(),
                      [](Victim a, Victim b) { return a.value != b.value ? a.value < b.value : a.slot < b.slot; });
    std::sort(misses_.begin(), misses_.end(), [](const Miss& a, const Miss& b) {
      return a.value != b.value ? a.value > b.value : a.expert < b.expert;
    });
    size_t taken = 0;
    for (Miss& miss : misses_) {
      if (residency.is_partial(miss.expert))
        miss.gain = miss.value;
      else if (admissible_[miss.expert] && taken < wanted && miss.value > victims_[taken].value)
        miss.gain = miss.value - victims_[taken++].value;
      miss.fetchable &= report.request.wave_places || fetches_into_slot(layer, miss);
    }
  }

  // The staged path fills slots through its ring alone, and a fetch reads the store directly.
  static bool fetches_into_slot(const PlannedLayer& layer, const Miss& miss) { return miss.gain > 0 && !layer.staged; }

  int choose_fetches(const PlannedLayer& layer, const Request& request, Background background) {
    sort_for_link(misses_);
    const int misses = static_cast<int>(misses_.size());
    if (!request.cpu_may_help) return misses;
    const bool by_share = has_changed_ && !request.prompt ? options_.pcie_share > 0 : request.by_share;
    if (by_share) return fetches_by_share(misses_, options_.pcie_share);
    if (!misses || !misses_.front().fetchable) return 0;
    Estimate &alone = rates.cpu_factor(request.tokens, false), &beside_link = rates.cpu_factor(request.tokens, true);
    for (Miss& miss : misses_) miss.cpu_ns = layer.cpu_curve.at(miss.pairs);
    Estimate& link = rates.link_beside_cpu(request.tokens);
    const double link_ns = layer.expert_bytes * link.get();
    const int count =
        fetches_by_cost(misses_, {.link_alone_ns = std::min(link_ns, copy_ns(layer)),
                                  .link_ns = link_ns,
                                  .backlog_ns = background.backlog_ns,
                                  .cpu_alone = alone.get(),
                                  .cpu_beside_link = beside_link.get(),
                                  .sum_ns = sizeof(float) * request.tokens * layer.hidden * rates.link_ns_a_byte.get(),
                                  .fill_ns = options_.policy.fill_charge * link_ns,
                                  .most_gain = layer.has_gaps && !request.prompt ? layer.unserved_gain : INFINITY});
    if (count == 0) rates.link_ns_a_byte.passed_over();
    if (count == 0 || count == misses) link.passed_over();
    if (count == misses) (misses == 1 ? alone : beside_link).passed_over();
    return count;
  }

  double copy_ns(const PlannedLayer& layer) const { return layer.expert_bytes * rates.link_ns_a_byte.get(); }

  // Gives the first `fetches` misses to the link and the rest to the CPU, and hands out the slots.
  void place(PlannedLayer& layer, const Request& request, int fetches, Background background, StepPlan& plan) {
    const bool fetches_fill_slots = request.may_fetch && !layer.staged;
    const double margin = fetches_fill_slots ? options_.policy.fill_margin_beside_fetches : options_.policy.fill_margin;
    size_t taken = 0;
    const auto admit = [&](int expert) {
      const int slot = victims_[taken++].slot, evicted = layer.residency.admit(expert, slot);
      if (evicted >= 0) plan.orders[evicted].slot = Order::kEvicted, ++outcome.evictions;
      ++outcome.admissions;
      return slot;
    };
    for (int index = 0; index < static_cast<int>(misses_.size()); ++index) {
      const Miss& miss = misses_[index];
      const bool fetched = index < fetches;
      on_device[miss.expert] = fetched;
      const int parts = layer.residency.parts_of(miss.expert);
      if (fetched && fetches_into_slot(layer, miss)) {
        // The device copies the expert before reading it, so the slot counts as ready.
        const int slot = parts ? layer.residency.slot_of(miss.expert) : admit(miss.expert);
        layer.residency.land(slot);
        waves_.add_in_slot(miss.expert, slot, parts);
        continue;
      }
      fetched ? waves_.add_streamed(miss.expert) : give_to_cpu(layer, miss.pairs);
      if (parts || miss.gain <= 0 || static_cast<int>(fills.size()) >= background.room) continue;
      const float lost = victims_[taken].value;
      if (lost == kEmpty || miss.value - lost > margin) fills.push_back({miss.expert, admit(miss.expert)});
    }
    outcome.fetches = fetches;
  }

  void give_to_cpu(const PlannedLayer& layer, int pairs) {
    ++outcome.cpu_experts;
    outcome.cpu_curve_ns += layer.cpu_curve.at(pairs);
  }

  // Between two layers of a prompt the device computes attention and the link would idle. That time is free, so it goes
  // to the next layer's likeliest experts, before any token has chosen them. Everything else waits for the routing.
  void choose_ahead(const PlannedLayer* next, const Request& request) {
    ahead_.clear();
    if (!next || (!outcome.fetches && waves_.brought_ahead().empty())) return;
    const Residency& residency = next->residency;
    // An expert that is copied ahead gets no slot, so nothing is copied ahead until the slots are full.
    if (!next->staged && residency.slots() && residency.expert_in(residency.slots() - 1) < 0) return;
    for (int expert = 0; expert < residency.experts(); ++expert)
      if (!residency.has_slot(expert)) ahead_.push_back(expert);
    std::stable_sort(ahead_.begin(), ahead_.end(),
                     [&](int a, int b) { return residency.histories[a].frequency > residency.histories[b].frequency; });
    const double in_time = kSafeIdleShare * rates.link_idle_ns(request.tokens) / copy_ns(*next);
    ahead_.resize(std::min<double>({in_time, double(request.look_ahead), double(ahead_.size())}));
    outcome.fetches += static_cast<int>(ahead_.size());
  }

  PlannerOptions options_;
  bool has_changed_ = false;
  Forecast forecast_;
  Waves waves_;
  std::vector<Miss> misses_;
  std::vector<Victim> victims_;
  std::vector<char> admissible_;
  std::vector<int> ahead_;
};

}  // namespace lsg
