// Which experts of one layer sit in which slots. No threads, no memory, no device.
#pragma once
#include <cmath>
#include <cstdint>
#include <vector>

namespace lsg {

class Residency {
 public:
  Residency(int experts, int slots, int window, double half_life)
      : experts_(experts), slots_(slots), window_(window), growth_(std::exp2(1 / half_life)) {}

  int experts() const { return static_cast<int>(experts_.size()); }
  int slots() const { return static_cast<int>(slots_.size()); }
  int64_t evictions() const { return evictions_; }

  void begin_step() {
    ++step_;
    // Each touch weighs more than the one before, which decays all scores without visiting them.
    if ((touch_weight_ *= growth_) < 1e100) return;
    for (Expert& expert : experts_) expert.score /= touch_weight_;
    touch_weight_ = 1;
  }

  int ready_slot(int expert) const {
    int slot = experts_[expert].slot;
    return slot >= 0 && !slots_[slot].filling ? slot : -1;
  }
  bool filling(int slot) const { return slots_[slot].filling; }
  bool has_slot(int expert) const { return experts_[expert].slot >= 0; }
  double score(int expert) const { return experts_[expert].score; }

  // Counts a use, once a step. Returns whether the one before lies within the window.
  bool touch(int id) {
    Expert& expert = experts_[id];
    bool recurs = expert.touched > 0 && step_ - expert.touched <= window_;
    expert.touched = step_;
    expert.score += touch_weight_;
    return recurs;
  }

  // The device reads this slot in the current step, so it cannot be given away.
  void hold(int slot) { slots_[slot].held = step_; }

  // Gives the expert a free slot, or the coldest one if its own score is `margin` times that slot's. -1 if neither.
  int admit(int expert, double margin) {
    int slot = coldest();
    if (slot < 0) return -1;
    if (int old = slots_[slot].expert; old >= 0) {
      if (!(score(expert) > margin * score(old))) return -1;
      experts_[old].slot = -1;
      ++evictions_;
    }
    slots_[slot].expert = expert;
    slots_[slot].filling = true;
    return experts_[expert].slot = slot;
  }

  void land(int slot) { slots_[slot].filling = false; }

 private:
  struct Expert {
    int slot = -1;
    int64_t touched = 0;
    double score = 0;
  };
  struct Slot {
    int expert = -1;
    bool filling = false;
    int64_t held = -1;
  };

  int coldest() const {
    int best = -1;
    for (int slot = 0; slot < slots(); ++slot) {
      const Slot& candidate = slots_[slot];
      if (candidate.expert < 0) return slot;
      if (candidate.filling || candidate.held == step_) continue;
      if (best < 0 || score(candidate.expert) < score(slots_[best].expert)) best = slot;
    }
    return best;
  }

  std::vector<Expert> experts_;
  std::vector<Slot> slots_;
  int window_;
  double growth_, touch_weight_ = 1;
  int64_t step_ = 0, evictions_ = 0;
};

}  // namespace lsg
