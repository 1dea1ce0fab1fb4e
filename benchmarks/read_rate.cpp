// How fast these threads can read memory at all: the ceiling of the expert kernels at batch 1.
#include <immintrin.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>
#include <vector>

// Sums `bytes` in `streams` interleaved streams a thread, with or without software prefetch. Returns the seconds.
extern "C" __attribute__((visibility("default"))) double read_seconds(const char* memory, int64_t bytes, const int* cpus,
                                                                      int count, int streams, int prefetch) {
  using Line = int64_t __attribute__((vector_size(64)));
  using Clock = std::chrono::steady_clock;
  std::atomic<int> ready{0};
  std::atomic<int64_t> sink{0};
  std::vector<double> seconds(count);
  std::vector<std::thread> threads;
  for (int t = 0; t < count; ++t)
    threads.emplace_back([&, t] {
      cpu_set_t allowed;
      CPU_ZERO(&allowed);
      CPU_SET(cpus[t], &allowed);
      pthread_setaffinity_np(pthread_self(), sizeof allowed, &allowed);
      const int64_t lines = (bytes / 64 / count / streams - 1) | 1;
      const Line* from = reinterpret_cast<const Line*>(memory) + t * streams * lines;
      for (++ready; ready < count;) std::this_thread::yield();
      const auto start = Clock::now();
      __m256i sum = {};
      for (int64_t line = 0; line < lines; ++line)
        for (int stream = 0; stream < streams; ++stream) {
          auto* halves = reinterpret_cast<const __m256i*>(from + stream * lines + line);
          if (prefetch) _mm_prefetch(reinterpret_cast<const char*>(halves) + 4096, _MM_HINT_T1);
          sum ^= halves[0] ^ halves[1];
        }
      sink += sum[0] + sum[1] + sum[2] + sum[3];
      seconds[t] = std::chrono::duration<double>(Clock::now() - start).count();
    });
  double slowest = 0;
  for (int t = 0; t < count; ++t) threads[t].join(), slowest = std::max(slowest, seconds[t]);
  return slowest;
}
