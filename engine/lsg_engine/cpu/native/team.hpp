// Pinned worker threads. The caller of `run` is worker 0.
#pragma once
#include <immintrin.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <vector>

#include "pinning.hpp"
#include "turns.hpp"

namespace lsg {

struct Seat {
  int32_t home;  // the stripe on its own NUMA node
  int32_t cpu_count;
  const int32_t* cpus;
};

class Team {
 public:
  Team(const Seat* seats, int size, bool power_saving, double patience, Turn turn = {})
      : power_saving_(power_saving), patience_(patience), turn_(turn) {
    seat(seats, size);
  }

  ~Team() { stop(); }

  // Replaces the workers. No job may be under way.
  void seat(const Seat* seats, int size) {
    stop();
    workers_ = std::vector<Worker>(size);
    for (int worker = 0; worker < size; ++worker) workers_[worker].home = seats[worker].home;
    for (int worker = 1; worker < size; ++worker) {
      threads_.emplace_back([this, worker] { serve(worker); });
      workers_[worker].pinned = pin(threads_.back(), seats[worker].cpus, seats[worker].cpu_count);
      pthread_setname_np(threads_.back().native_handle(), "lsg-expert");
    }
  }

  int size() const { return static_cast<int>(workers_.size()); }

  const Turn& turn() const { return turn_; }

  int unpinned() const {
    return std::count_if(workers_.begin(), workers_.end(), [](const Worker& worker) { return !worker.pinned; });
  }

  // Calls task(worker, stripe, index) once for each index below counts[stripe].
  //
  // A stripe's indices are shared out in runs among the workers of its node, so that each streams through adjacent
  // memory. An idle worker takes other workers' tasks, so a worker that the OS has descheduled delays nobody.
  template <typename Task>
  void run(const std::vector<int>& counts, const Task& task) {
    share_out(counts);
    task_ = &task;
    call_ = [](const void* task, int worker, int stripe, int index) {
      (*static_cast<const Task*>(task))(worker, stripe, index);
    };
    open_ = ++jobs_;
    if (jobs_ == 1) has_worked_ = true;
    if (sleepers_) wake();
    work(0);
    open_ = 0;
    for (Worker& worker : workers_) await(worker);
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr int kSpinsBeforeYield = 2000, kMostClaimed = 8;
  static constexpr std::chrono::milliseconds kIdleAfter{200}, kLongestGap{100};

  struct alignas(128) Worker {
    std::atomic<bool> busy{false}, pinned{true};
    int home = 0, first_run = 0;
  };
  struct alignas(128) Run {
    std::atomic<int> next{0};
    int end = 0, stripe = 0;
  };

  void stop() {
    stopping_ = true;
    wake();
    for (std::thread& thread : threads_) thread.join();
    threads_.clear();
    stopping_ = false;
  }

  void share_out(const std::vector<int>& counts) {
    const int stripes = static_cast<int>(counts.size());
    if (runs_.size() < workers_.size() + stripes) runs_ = std::vector<Run>(workers_.size() + stripes);
    run_count_ = 0;
    for (int stripe = 0; stripe < stripes; ++stripe) {
      const int first = run_count_;
      for (Worker& worker : workers_) {
        if (worker.home % stripes != stripe) continue;
        if (worker.first_run != run_count_) worker.first_run = run_count_;  // spares the worker's cache line
        ++run_count_;
      }
      const int64_t shares = std::max(1, run_count_ - first);
      run_count_ = first + shares;
      for (int share = 0; share < shares; ++share) {
        Run& run = runs_[first + share];
        run.next.store(counts[stripe] * int64_t{share} / shares, std::memory_order_relaxed);
        run.end = counts[stripe] * (share + int64_t{1}) / shares, run.stripe = stripe;
      }
    }
  }

  void work(int worker) {
    const int first = workers_[worker].first_run, home = runs_[first].stripe;
    for (bool at_home : {true, false}) {
      for (int i = 0; i < run_count_; ++i) {
        Run& run = runs_[(first + i) % run_count_];
        if ((run.stripe == home) != at_home) continue;
        for (int left; (left = run.end - run.next.load(std::memory_order_relaxed)) > 0;) {
          // A claim waits for all of the core's pending memory traffic, so it takes several tasks while many are left.
          const int count = std::clamp(left / 2, 1, kMostClaimed);
          const int begin = run.next.fetch_add(count, std::memory_order_relaxed);
          for (int index = begin; index < std::min(begin + count, run.end); ++index)
            call_(task_, worker, run.stripe, index);
        }
      }
    }
  }

  void await(const Worker& worker) {
    for (int spin = 0; spin < kSpinsBeforeYield; ++spin, _mm_pause())
      if (!worker.busy) return;
    std::chrono::duration<double> waited{};
    for (auto last = Clock::now(); worker.busy; sched_yield()) {
      // A long gap means that the whole process was stopped or suspended, and the worker with it.
      const auto now = Clock::now();
      waited += std::min<Clock::duration>(now - last, kLongestGap), last = now;
      if (waited.count() < patience_) continue;
      // The worker still uses the caller's stack and tensors, so nothing may be unwound or destroyed.
      std::fputs("error: a CPU worker of the bundled engine did not finish within LSG_STALL_SECONDS\n", stderr);
      _exit(EX_SOFTWARE);
    }
  }

  void serve(int worker) {
    for (uint64_t done = 0; uint64_t job = next_job(workers_[worker], done); done = job) {
      // The caller closes a job and then looks at `busy`; we set `busy` and then look at the job. At least one side
      // sees the other's write.
      workers_[worker].busy = true;
      if (open_ == job) work(worker);
      workers_[worker].busy = false;
    }
  }

  // Returns 0 when the team is stopping. A worker sleeps at once if it is not pinned, since it may share a core with
  // another, and before the team's first job, which leaves the cores to loading. It also sleeps as soon as another
  // stage of the pipeline has the cores.
  uint64_t next_job(const Worker& worker, uint64_t done) {
    uint64_t job = 0;
    auto has_come = [&] { return stopping_ ? (job = 0, true) : (job = open_) && job != done; };
    auto may_spin = [&] { return worker.pinned && turn_.may_spin(); };
    for (int spin = 0; spin < kSpinsBeforeYield && may_spin(); ++spin, _mm_pause())
      if (has_come()) return job;
    for (auto start = Clock::now(); !has_come(); sched_yield()) {
      if (has_worked_ && may_spin() && (!power_saving_ || Clock::now() - start < kIdleAfter)) continue;
      std::unique_lock lock(mutex_);
      ++sleepers_;
      if (!has_come()) woken_.wait(lock);
      --sleepers_;
      start = Clock::now();
    }
    return job;
  }

  void wake() {
    std::lock_guard lock(mutex_);
    woken_.notify_all();
  }

  std::vector<Worker> workers_;
  std::vector<Run> runs_;
  int run_count_ = 0;
  const void* task_ = nullptr;
  void (*call_)(const void*, int, int, int) = nullptr;
  uint64_t jobs_ = 0;
  alignas(128) std::atomic<uint64_t> open_{0};
  std::atomic<bool> stopping_{false}, has_worked_{false};
  const bool power_saving_;
  const double patience_;
  const Turn turn_;
  alignas(128) std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable woken_;
  std::vector<std::thread> threads_;
};

}  // namespace lsg
