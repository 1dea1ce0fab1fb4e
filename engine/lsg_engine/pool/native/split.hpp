// Splits a step's (token, expert) pairs between the device and the CPU, from one snapshot of the slots.
#pragma once
#include <algorithm>
#include <vector>

#include "mailbox.h"
#include "residency.hpp"

namespace lsg {

struct SplitRules {
  bool use_pool, verify_resident, verify_pump;
  double pcie_share;   // of the missed experts, which the device fetches and computes within the step
  double fill_margin;  // a background fill reads an expert a second time, so it must promise more than a fetch
  int fill_budget;     // background fills that may start
};

struct Admission {
  int expert, slot;
};

class Split {
 public:
  std::vector<int32_t> cpu_ids;  // the step's ids, with -1 for each pair that is not the CPU's
  std::vector<Admission> fills;  // for the background
  int hits = 0, misses = 0, fetches = 0, cpu_experts = 0;

  void plan(Residency& residency, const Request& request, const int32_t* ids, const SplitRules& rules, int32_t* plan) {
    const PlanLayout layout{request.tokens * request.top_k};
    residency.begin_step();
    collect(residency, request, ids, rules);
    fills.clear();
    fetches = 0;
    if (rules.use_pool) admit(residency, rules, plan + layout.fetches());
    assign(layout, ids, plan);
  }

 private:
  struct Use {
    int pairs = 0, device_pairs = 0;  // the latter may use a slot
    int slot = -1, cursor = 0;
    bool counts = false;  // toward admission
  };

  void collect(Residency& residency, const Request& request, const int32_t* ids, const SplitRules& rules) {
    uses_.assign(residency.experts(), Use{});
    routed_.clear();
    may_use_slot_.assign(request.tokens * request.top_k, false);
    for (int token = 0, pair = 0; token < request.tokens; ++token) {
      bool draft = token % request.rows_per_request != 0;
      for (int k = 0; k < request.top_k; ++k, ++pair) {
        if (ids[pair] < 0 || ids[pair] >= residency.experts()) continue;
        Use& use = uses_[ids[pair]];
        if (use.pairs++ == 0) routed_.push_back(ids[pair]);
        may_use_slot_[pair] = rules.use_pool && (!draft || rules.verify_resident);
        use.device_pairs += may_use_slot_[pair];
        use.counts |= !draft || rules.verify_pump;
      }
    }
    candidates_.clear();
    hits = misses = 0;
    for (int expert : routed_) {
      Use& use = uses_[expert];
      if (use.device_pairs) use.slot = residency.ready_slot(expert);
      if (use.slot >= 0) residency.hold(use.slot);
      ++(use.slot >= 0 ? hits : misses);
      if (use.counts && residency.touch(expert) && !residency.has_slot(expert)) candidates_.push_back(expert);
    }
  }

  // The number of misses to fetch at which the slower of the two sides finishes soonest.
  int balanced_fetches(double share) const {
    auto time = [&](int count) { return std::max(count * (1 - share), (misses - count) * share); };
    int count = static_cast<int>(misses * share);
    return count < misses && time(count + 1) < time(count) ? count + 1 : count;
  }

  void admit(Residency& residency, const SplitRules& rules, int32_t* fetch_list) {
    std::sort(candidates_.begin(), candidates_.end(), [&](int a, int b) {
      return residency.score(a) != residency.score(b) ? residency.score(a) > residency.score(b) : a < b;
    });
    const int fetch_budget = balanced_fetches(rules.pcie_share);
    for (int expert : candidates_) {
      Use& use = uses_[expert];
      bool fetch = fetches < fetch_budget && use.device_pairs == use.pairs;
      if (!fetch && static_cast<int>(fills.size()) >= rules.fill_budget) continue;
      int slot = residency.admit(expert, fetch ? 1 : rules.fill_margin);
      if (slot < 0) continue;
      if (!fetch) {
        fills.push_back({expert, slot});
        continue;
      }
      // The device copies it before it computes, in stream order, so the slot is as good as ready.
      residency.land(slot);
      residency.hold(use.slot = slot);
      *fetch_list++ = expert, *fetch_list++ = slot;
      ++fetches;
    }
  }

  void assign(const PlanLayout& layout, const int32_t* ids, int32_t* plan) {
    int32_t* block = plan + layout.blocks();
    int start = 0, cpu_pairs = 0;
    cpu_experts = 0;
    for (int expert : routed_) {
      Use& use = uses_[expert];
      int on_device = use.slot >= 0 ? use.device_pairs : 0;
      use.cursor = start;
      for (int done = 0; done < on_device; done += kBlockRows)
        *block++ = use.slot, *block++ = start + done, *block++ = std::min(kBlockRows, on_device - done);
      start += on_device;
      cpu_pairs += use.pairs - on_device;
      cpu_experts += use.pairs > on_device;
    }
    std::fill(block, plan + layout.fetches(), 0);
    cpu_ids.assign(ids, ids + layout.pairs);
    for (int pair = 0; pair < layout.pairs; ++pair) {
      int slot = may_use_slot_[pair] ? uses_[ids[pair]].slot : -1;
      plan[layout.slot_of_pair() + pair] = slot;
      if (slot < 0) continue;
      plan[layout.order() + uses_[ids[pair]].cursor++] = pair;
      cpu_ids[pair] = -1;
    }
    plan[PlanLayout::cpu_pairs] = cpu_pairs;
    plan[PlanLayout::fetch_count] = fetches;
  }

  std::vector<Use> uses_;
  std::vector<int> routed_, candidates_;
  std::vector<char> may_use_slot_;
};

}  // namespace lsg
