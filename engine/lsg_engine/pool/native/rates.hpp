// How long the CPU and the link take for an expert on this host. All times are in nanoseconds.
#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace lsg {

// A running estimate of a cost.
//
// A side that looks slow gets no work, and so would never be measured again. Each time that it is passed over, its
// estimate therefore shrinks a little, until it gets another try. That try then counts for more than a usual sample.
class Estimate {
 public:
  explicit Estimate(double first_guess = 1) : value_(first_guess) {}

  double get() const { return value_ * trust_; }
  bool is_measured() const { return samples_ > 1; }
  void passed_over() { trust_ = std::max(trust_ * 0.998, 0.01); }

  void measured(double sample) {
    // The cap is there because a preempted thread says nothing about the hardware.
    value_ += (std::min(sample, 2 * value_) - value_) * std::max(1.0 / std::min(++samples_, kMemory), 1 - trust_);
    trust_ = 1;
  }

 private:
  static constexpr int64_t kMemory = 24;
  double value_, trust_ = 1;
  int64_t samples_ = 1;
};

// The CPU's time for one expert by its number of tokens, timed when the layer is added. It is far from a straight
// line: few tokens are bound by memory and many by arithmetic, and the kernels change in between.
struct CpuCurve {
  static constexpr std::array<int, 8> kTokens{1, 2, 4, 5, 8, 16, 32, 96};
  std::array<double, kTokens.size()> ns{};

  double at(int tokens) const {
    size_t upper = 1;
    while (upper + 1 < kTokens.size() && kTokens[upper] < tokens) ++upper;
    const double slope = (ns[upper] - ns[upper - 1]) / (kTokens[upper] - kTokens[upper - 1]);
    return ns[upper - 1] + slope * (std::max(tokens, 1) - kTokens[upper - 1]);
  }

  // For LK_POOL_DET_SPLIT, which must not depend on a clock: 50 GB/s, and as much again for every 4 tokens.
  static CpuCurve typical(int64_t expert_bytes) {
    CpuCurve curve;
    for (size_t i = 0; i < kTokens.size(); ++i) curve.ns[i] = expert_bytes / 50.0 * (1 + (kTokens[i] - 1) / 4.0);
    return curve;
  }
};

// What serving has shown so far. Batches within a power of two of each other share their estimates.
class Rates {
 public:
  Estimate link_ns_a_byte{kFirstLinkGuess};  // while the CPU has no work

  // The link's time for a byte while the CPU reads the same RAM. It starts from the link's time alone, since a slower
  // first guess would keep a weak CPU from ever being tried.
  Estimate& link_beside_cpu(int tokens) {
    Estimate& own = links_beside_cpu_[size_class(tokens)];
    return own.is_measured() ? own : own = Estimate(link_ns_a_byte.get());
  }

  // The CPU's measured time divided by its curve's time. Steps in which the link reads the same RAM have their
  // own factor.
  Estimate& cpu_factor(int tokens, bool beside_link) { return cpu_factors_[beside_link][size_class(tokens)]; }
  // How long the link would idle between one layer of a prompt and the next.
  double& link_idle_ns(int tokens) { return link_idle_ns_[size_class(tokens)]; }

  static constexpr int kClasses = 16;
  static int size_class(int tokens) { return std::min(std::ilogb(std::max(tokens, 1)), kClasses - 1); }

 private:
  static constexpr double kFirstLinkGuess = 1 / 25.0;  // PCIe 4
  std::array<Estimate, kClasses> cpu_factors_[2], links_beside_cpu_;
  std::array<double, kClasses> link_idle_ns_{};
};

}  // namespace lsg
