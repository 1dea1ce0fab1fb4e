// The share of misses to send over PCIe, from running estimates of both sides' time a byte.
#pragma once
#include <algorithm>
#include <cstdint>

namespace lsg {

class Balance {
 public:
  void cpu_took(int64_t ns, int64_t bytes) { update(cpu_, ns, bytes); }
  void fetch_took(int64_t ns, int64_t bytes) { update(fetch_, ns, bytes); }

  // Never near 0, so that fetches keep being timed and a bad estimate heals.
  double share() const { return cpu_ > 0 && fetch_ > 0 ? std::clamp(cpu_ / (cpu_ + fetch_), 0.15, 0.9) : 0.25; }

 private:
  static void update(double& estimate, int64_t ns, int64_t bytes) {
    if (ns <= 0 || bytes <= 0) return;
    double sample = static_cast<double>(ns) / bytes;
    // A preempted thread is no news about bandwidth, hence the cap.
    estimate = estimate > 0 ? estimate + (std::min(sample, 2 * estimate) - estimate) / 32 : sample;
  }

  double cpu_ = 0, fetch_ = 0;
};

}  // namespace lsg
