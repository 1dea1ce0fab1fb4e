// Finds this host's fastest Choices by timing the calls that are made anyway.
#pragma once
#include <algorithm>
#include <chrono>
#include <functional>
#include <iterator>

#include "choices.hpp"

namespace lsg {

// For calls of one kind and size. The options of one choice take turns, and the best median stays. After the last
// choice the trial rests, and then begins again, since a host's load changes.
class Trial {
 public:
  explicit Trial(Choices usual = {}) : best_(usual) {}

  bool is_timing() const { return !rest_; }

  // Calls `work(choices)`, whose time is proportional to `size`.
  template <typename Work>
  void run(int size, const Work& work) {
    if (!is_timing()) return --rest_, work(best_);
    const auto start = std::chrono::steady_clock::now();
    work(next());
    record(std::chrono::duration<float>(std::chrono::steady_clock::now() - start).count(), size);
  }

  Choices next() const {
    Choices tried = best_;
    if (is_timing()) tried.*kOpen[choice_].field = option();
    return tried;
  }

  void record(float seconds, int size) {
    const int options = kOpen[choice_].options;
    times_[option()][calls_ / options] = seconds / size;
    seconds_ += seconds;
    if (++calls_ % options) return;
    const int rounds = calls_ / options;
    if (rounds == kMostRounds || (rounds >= kLeastRounds && seconds_ > kEnoughSeconds)) decide(options, rounds);
  }

 private:
  static constexpr int kMostOptions = 3, kLeastRounds = 7, kMostRounds = 63, kRestPerTimedCall = 50;
  static constexpr float kEnoughSeconds = 0.1f, kLeastGain = 1.02f;
  // Weights that fill the outer caches slow the SGLang code between the calls, which a call's time does not show.
  static constexpr float kLeastGainToFillCaches = 1.05f;
  static constexpr struct {
    int32_t Choices::* field;
    int options;
  } kOpen[] = {{&Choices::tasks, 3}, {&Choices::order, 3}, {&Choices::cache, 3}, {&Choices::fetch_while_waiting, 2}};

  // Each round begins with another option, so that no option always meets the same layers.
  int option() const { return (calls_ + calls_ / kOpen[choice_].options) % kOpen[choice_].options; }

  void decide(int options, int rounds) {
    int32_t& chosen = best_.*kOpen[choice_].field;
    const bool spares_caches = &chosen == &best_.cache && chosen == Choices::past_outer_levels;
    float medians[kMostOptions], ratios[kMostRounds];
    for (int each = 0; each < options; ++each) {
      // Calls are compared within their round, since the RAM's rate drifts on a shared host.
      std::transform(times_[each], times_[each] + rounds, times_[chosen], ratios, std::divides());
      std::nth_element(ratios, ratios + rounds / 2, ratios + rounds);
      medians[each] = each == chosen ? 1 / (spares_caches ? kLeastGainToFillCaches : kLeastGain) : ratios[rounds / 2];
    }
    chosen = std::min_element(medians, medians + options) - medians;
    timed_calls_ += calls_, calls_ = 0, seconds_ = 0;
    if (++choice_ == std::size(kOpen)) rest_ = kRestPerTimedCall * timed_calls_, choice_ = timed_calls_ = 0;
  }

  Choices best_;
  int rest_ = 0, choice_ = 0, calls_ = 0, timed_calls_ = 0;
  float seconds_ = 0, times_[kMostOptions][kMostRounds] = {};
};

// The trials of all layers with one format and shape. Calls are compared if their sizes are within a factor of two.
class Trials {
 public:
  explicit Trials(Choices usual) : usual_(usual) {
    for (auto& row : trials_) std::fill_n(row, kSizes, Trial(usual));
  }

  // `matrices` counts the experts that the call reads. Many tokens are bound by arithmetic, and are not timed.
  template <typename Work>
  void run(int tokens, int matrices, const Work& work) {
    if (tokens >= 1 << kSizes) return work(usual_);
    trials_[size_class(tokens)][size_class(matrices)].run(matrices, work);
  }

 private:
  static constexpr int kSizes = 4;
  static int size_class(int count) { return std::min(31 - __builtin_clz(count), kSizes - 1); }

  const Choices usual_;
  Trial trials_[kSizes][kSizes];
};

}  // namespace lsg
