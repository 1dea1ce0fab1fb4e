// Threads that perform a queue of copies. Copies are numbered from 1, in the order of their submission.
#include <sched.h>
#include <sys/mman.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "blocks.hpp"
#include "copies.hpp"
#include "page_cache.hpp"

namespace lsg {

class Copier {
 public:
  explicit Copier(int threads) {
    while (threads--) threads_.emplace_back([this] { run(); });
  }

  ~Copier() {
    {
      std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    submitted_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  // A large copy is cut into several, so that a few tensors keep all threads busy. Returns the last part's number.
  int64_t submit(Copy copy) {
    const bool by_rows = copy.from_row >= copy.from_col;
    int64_t& length = by_rows ? copy.rows : copy.cols;
    const int64_t across = copy.rows * copy.cols / length * copy.width;
    const int64_t most = (kPieceBytes / across / 128 + 1) * 128;
    const int64_t to_bytes = by_rows ? most * copy.to_row * (copy.packing == Packing::none ? 1 : 8)
                             : copy.packing == Packing::awq_codes ? most / 2
                                                                  : most * copy.to_col;
    std::unique_lock lock(mutex_);
    for (int64_t left = length; left > 0; left -= most) {
      length = std::min(most, left);
      queue_.push_back(copy);
      // Waking a thread for each small tensor would cost more than copying it.
      if ((unannounced_bytes_ += length * across) >= kPieceBytes) unannounced_bytes_ = 0, submitted_.notify_one();
      copy.from += most * (by_rows ? copy.from_row : copy.from_col), copy.to += to_bytes;
    }
    return started_ + queue_.size();
  }

  // Returns when this copy and all earlier ones are done.
  void wait(int64_t number) {
    std::unique_lock lock(mutex_);
    if (!queue_.empty()) submitted_.notify_one();
    finished_.wait(lock, [&] { return started_ >= number && (running_.empty() || *running_.begin() > number); });
  }

 private:
  static constexpr int64_t kPieceBytes = 1 << 20;

  void run() {
    const sched_param priority{};
    sched_setscheduler(0, SCHED_BATCH, &priority);  // so that waking up does not push the submitter off its core
    std::unique_lock lock(mutex_);
    for (;;) {
      submitted_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
      if (queue_.empty()) return;
      const Copy copy = queue_.front();
      const auto own = running_.insert(++started_).first;
      queue_.pop_front();
      lock.unlock();
      map_source(copy);
      perform(copy);
      lock.lock();
      running_.erase(own);
      finished_.notify_all();
    }
  }

  // A source is usually a mapped file. One call for all of its pages costs less than many page faults.
  static void map_source(const Copy& copy) {
    const auto first = reinterpret_cast<uintptr_t>(copy.from) / 4096 * 4096;
    const char* last = copy.from + (copy.rows - 1) * copy.from_row + (copy.cols - 1) * copy.from_col;
    madvise(reinterpret_cast<void*>(first), reinterpret_cast<uintptr_t>(last) + copy.width - first, kPopulateRead);
  }

  std::mutex mutex_;
  std::condition_variable submitted_, finished_;
  std::deque<Copy> queue_;
  std::set<int64_t> running_;
  int64_t started_ = 0, unannounced_bytes_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace lsg

#pragma GCC visibility push(default)
extern "C" {

lsg::Copier* lsg_copier_create(int threads) { return new lsg::Copier(threads); }
void lsg_copier_destroy(lsg::Copier* copier) { delete copier; }
int64_t lsg_copier_submit(lsg::Copier* copier, const lsg::Copy* copy) { return copier->submit(*copy); }
void lsg_copier_wait(lsg::Copier* copier, int64_t number) { copier->wait(number); }
int lsg_read_blocks(int file, const lsg::BlockRead* read) { return lsg::read_blocks(file, *read); }
void lsg_cache_pieces(int file, int64_t size, int first, int stride) { lsg::cache_pieces(file, size, first, stride); }
}
#pragma GCC visibility pop
