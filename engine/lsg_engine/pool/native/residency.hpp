// Which experts of one layer sit in which slots. No threads, no memory, no device.
#pragma once
#include <algorithm>
#include <vector>

#include "forecast.hpp"
#include "mailbox.h"

namespace lsg {

class Residency {
 public:
  Residency(int experts, int slots) : histories(experts), slot_of_(experts, -1), slots_(slots) {}

  std::vector<History> histories;

  int experts() const { return static_cast<int>(slot_of_.size()); }
  int slots() const { return static_cast<int>(slots_.size()); }
  int expert_in(int slot) const { return slots_[slot].expert; }
  bool filling(int slot) const { return slots_[slot].parts < kParts; }
  int slot_of(int expert) const { return slot_of_[expert]; }
  bool has_slot(int expert) const { return slot_of_[expert] >= 0; }
  int ready_slot(int expert) const { return has_slot(expert) && !filling(slot_of_[expert]) ? slot_of_[expert] : -1; }
  // 0 also while a background fill is under way.
  int parts_of(int expert) const { return has_slot(expert) ? slots_[slot_of_[expert]].parts : 0; }
  float share_of(int expert) const { return float(parts_of(expert)) / kParts; }
  bool is_partial(int expert) const { return parts_of(expert) % kParts; }

  // Gives the slot to the expert, closed until `land`. Returns the expert that lost it, or -1.
  int admit(int expert, int slot) {
    const int evicted = slots_[slot].expert;
    if (evicted >= 0) slot_of_[evicted] = -1;
    slots_[slot] = {expert, 0};
    slot_of_[expert] = slot;
    return evicted;
  }

  void land(int slot) { slots_[slot].parts = kParts; }

  // A gap's copies may still run while the host works on the layer's step. So until `end_gap`, no background copy may
  // write their slots, or the rows that they read.
  void copy_in_gap(int slot, int parts) { slots_[slot].parts = parts, in_gap_.push_back(slots_[slot].expert); }
  bool is_in_gap(int expert) const { return std::find(in_gap_.begin(), in_gap_.end(), expert) != in_gap_.end(); }
  void end_gap() { in_gap_.clear(); }

  void drop_partial_experts() {
    for (Occupant& slot : slots_)
      if (slot.parts % kParts) slot_of_[slot.expert] = -1, slot = {};
  }

 private:
  struct Occupant {
    int expert = -1;
    int parts = kParts;
  };

  std::vector<int> slot_of_, in_gap_;
  std::vector<Occupant> slots_;
};

}  // namespace lsg
