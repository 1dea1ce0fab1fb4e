// Plans a gap: the time between two MoE layers of a decode step, in which the device computes attention, and the link
// and the RAM would idle. The link then fills slots of the coming layer. No threads, no memory, no device.
//
// The coming step's products wait for these copies, so they are cut to the gap's measured length. The last expert may
// arrive only in part. A later gap completes that expert, or else the step that needs it.
#pragma once
#include "best.hpp"
#include "planner.hpp"

namespace lsg {

// The length of one kind of gap: from the start of its copies to the next report.
class GapLength {
 public:
  double ns() const { return ns_; }

  // The cap is there because a pause of the process says nothing about the next gap.
  void measured(double ns) { ns_ += (std::min(ns, 1.5 * ns_ + kFirstNs) - ns_) / 4; }

 private:
  static constexpr double kFirstNs = 30'000;
  double ns_ = 0;
};

class GapPlanner {
 public:
  explicit GapPlanner(const Policy& policy) : policy_(policy) {}

  std::vector<GapCopy> copies;
  Outcome outcome;

  // `steps` is the planner of the steps. `in_ram` is false for an expert that the disk is still reading.
  template <typename InRam>
  void plan(PlannedLayer& layer, const Planner& steps, double gap_ns, double copy_ns, const InRam& in_ram) {
    Residency& residency = layer.residency;
    copies.clear();
    outcome = {};
    const auto parts_in = [&](double ns) {
      return int(std::clamp<double>(ns / copy_ns, 0, policy_.gap_most) * kParts);
    };
    int parts = parts_in(gap_ns);
    const int overrun = parts_in(gap_ns + kLinkStartNs) - parts;
    // Experts that are partly there take less room, and one more shows what is left unserved.
    const auto [candidates, victims] = rank(layer, steps, std::min(parts / kParts + 4, kMaxGapCopies + 1));
    float unserved = 0;
    auto victim = victims.begin();
    for (const auto [worth, expert] : candidates) {
      const int held = residency.parts_of(expert);
      while (victim != victims.end() && residency.is_in_gap(residency.expert_in(victim->item))) ++victim;
      if (!in_ram(expert) || (!held && victim == victims.end())) continue;
      const float gain = held ? worth : worth + victim->value;
      if (gain <= policy_.gap_margin) continue;
      if (copies.size() == kMaxGapCopies || parts < (held ? 1 : kLeastParts)) {
        unserved = std::max(unserved, gain);
        continue;
      }
      const int16_t evicted = held ? -1 : residency.admit(expert, victim++->item);
      // If the step needs the expert, a last few parts would cost it a fetch's whole start.
      const bool is_completed = held + parts + layer.foresight.likelihoods()[expert] * overrun >= kParts;
      const int16_t slot = residency.slot_of(expert), last = is_completed ? kParts : held + parts;
      copies.push_back({0, int16_t(expert), slot, int16_t(expert), evicted, int16_t(held), last});
      residency.copy_in_gap(slot, last);
      parts -= last - held, outcome.admissions += !held, outcome.evictions += evicted >= 0;
    }
    layer.has_gaps = true;
    layer.unserved_gain += (unserved - layer.unserved_gain) / kUnservedMemory;
  }

 private:
  static constexpr int kLeastParts = kParts / 5;  // Fewer are not worth an eviction.
  static constexpr float kUnservedMemory = 8;
  using Ranking = Best<kMaxGapCopies + 1>;

  // The experts that could come, by their worth, and the slots that could go, by the negative of theirs.
  std::pair<Ranking, Ranking> rank(const PlannedLayer& layer, const Planner& steps, int wanted) const {
    const Residency& residency = layer.residency;
    const std::vector<float>& likelihoods = layer.foresight.likelihoods();
    const auto worth = [&, guess_worth = float(policy_.guess_worth)](int expert) {
      return steps.forecast().value(residency.histories[expert]) + guess_worth * likelihoods[expert];
    };
    Ranking candidates(wanted), victims(wanted);
    for (int slot = 0; slot < residency.slots(); ++slot) {
      const int expert = residency.expert_in(slot);
      if (expert < 0)
        victims.offer(0, slot);
      else if (layer.may_evict(expert))
        victims.offer(-worth(expert) * residency.share_of(expert), slot);
    }
    for (int expert = 0; expert < residency.experts(); ++expert) {
      const bool is_wanted = layer.may_enter[expert] || (likelihoods[expert] > 0 && steps.admits_on_first_use());
      if (residency.has_slot(expert) ? residency.is_partial(expert) : is_wanted && layer.is_kept(expert))
        candidates.offer(worth(expert), expert);
    }
    return {candidates, victims};
  }

  const Policy policy_;
};

}  // namespace lsg
