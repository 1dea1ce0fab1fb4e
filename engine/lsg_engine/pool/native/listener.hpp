// The thread that watches the mailbox for a GPU's reports. It never calls CUDA, so the driver cannot block it.
#pragma once
#include <immintrin.h>
#include <pthread.h>

#include "pool.hpp"

namespace lsg {

class Listener {
 public:
  Listener(Pool& pool, const int32_t* cpus, int cpu_count, bool power_saving)
      : thread_([this, &pool, power_saving] { run(pool, power_saving); }) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int i = 0; i < cpu_count; ++i) CPU_SET(cpus[i], &allowed);
    if (cpu_count) pthread_setaffinity_np(thread_.native_handle(), sizeof allowed, &allowed);
  }

  ~Listener() {
    stopping_ = true;
    thread_.join();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kIdleAfter{200}, kNap{1};

  void run(Pool& pool, bool power_saving) {
    auto last_request = Clock::now();
    while (!stopping_) {
      if (pool.answer_next()) {
        last_request = Clock::now();
      } else if (power_saving && Clock::now() - last_request > kIdleAfter) {
        std::this_thread::sleep_for(kNap);
      } else {
        _mm_pause();
      }
    }
  }

  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace lsg
