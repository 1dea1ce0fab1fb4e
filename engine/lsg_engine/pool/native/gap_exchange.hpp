// The host's side of a gap: it reads the device's scores, and posts the copies that gap.hpp plans.
#pragma once
#include <cstddef>

#include "layer.hpp"
#include "waiting.hpp"

namespace lsg {

class GapExchange {
 public:
  GapExchange(Mailbox* mailbox, const Policy& policy, double stall_seconds)
      : mailbox_(mailbox), policy_(policy), stall_seconds_(stall_seconds), planner_(policy) {}

  std::atomic<int64_t> copied_parts{0}, admissions{0}, evictions{0};

  // Reads the coming layer's scores, and starts to read its likely experts from disk.
  void guess(PooledLayer& coming, const Request& request, uint32_t step) {
    coming.collect_landed();
    if (!request.foresees) return;
    scores_.resize(request.tokens * coming.info.experts);
    for (size_t at = 0; at < scores_.size(); ++at) {
      Score found;
      const auto has_come = [&] {
        return __atomic_load(mailbox_->scores + at, &found, __ATOMIC_ACQUIRE), found.step == step;
      };
      if (!spin_until(has_come, stall_seconds_)) return;
      scores_[at] = found.score;
    }
    coming.foresight.guess(scores_.data(), request.tokens, request.top_k, coming.residency);
    if (coming.info.cache) coming.info.cache->expect(coming.foresight.likelihoods(), policy_.guess_for_disk);
  }

  // Call after `guess`. `steps` has planned the step before the gap, and background fills still need `backlog_ns`.
  void post_plan(PooledLayer& coming, const Request& request, uint32_t step, const Planner& steps, double backlog_ns) {
    const Outcome& before = steps.outcome;
    length_ = &coming.gaps_before[Rates::size_class(request.tokens)][before.cpu_experts > 0][before.fetches > 0];
    const RamCache* cache = coming.info.cache;
    planner_.plan(coming, steps, policy_.gap_share * length_->ns() - backlog_ns,
                  coming.expert_bytes * steps.rates.link_ns_a_byte.get(),
                  [&](int expert) { return !cache || cache->has_read(expert); });
    int parts = 0;
    for (size_t at = 0; at < kMaxGapCopies; ++at) {
      GapCopy copy = at < planner_.copies.size() ? planner_.copies[at] : GapCopy{};
      if (cache && copy.expert >= 0) copy.row = cache->row(copy.expert);
      parts += copy.last_part - copy.first_part;
      std::memcpy(&mailbox_->gap[at].expert, &copy.expert, sizeof copy - offsetof(GapCopy, expert));
      __atomic_store_n(&mailbox_->gap[at].step, step, __ATOMIC_RELEASE);
    }
    copied_parts += parts, admissions += planner_.outcome.admissions, evictions += planner_.outcome.evictions;
  }

  // Call with each report.
  void note(const Report& report) {
    if (GapLength* length = std::exchange(length_, nullptr)) length->measured(report.link_free_ns);
  }

 private:
  Mailbox* const mailbox_;
  const Policy policy_;
  const double stall_seconds_;
  GapPlanner planner_;
  std::vector<float> scores_;
  GapLength* length_ = nullptr;
};

}  // namespace lsg
