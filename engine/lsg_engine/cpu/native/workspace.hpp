// What all layers of a rank share: the workers, and memory for one batch.
#pragma once
#include <map>
#include <new>
#include <optional>
#include <string>
#include <tuple>

#include "batch.hpp"
#include "team.hpp"
#include "trial.hpp"

namespace lsg {

class Buffer {
 public:
  // A buffer that loses its content when it grows.
  template <typename T = char>
  T* reserve(int64_t count) {
    const size_t lines = count * sizeof(T) / sizeof(Line) + 1;
    if (lines_.size() < lines) lines_ = std::vector<Line>(), lines_.resize(lines);
    return get<T>();
  }
  template <typename T = char>
  T* get() {
    return reinterpret_cast<T*>(lines_.data());
  }

 private:
  struct alignas(64) Line {
    char bytes[64];
  };
  std::vector<Line> lines_;
};

struct Workspace {
  static constexpr int kMaxTokens = 1024;  // a longer batch goes in pieces, which bounds these buffers

  struct Private {
    Buffer scratch, first, second, sums;
  };

  Workspace(const Seat* seats, int size, bool power_saving, double patience, bool int8_activations, Turn turn)
      : int8_activations(int8_activations), of_worker(size), team(seats, size, power_saving, patience, turn) {}

  // Runs `work` for one caller at a time. The result is 0, or else `error` has the cause.
  template <typename Work>
  int guarded(const Work& work) {
    std::lock_guard lock(mutex);
    std::lock_guard cores(team.turn());
    try {
      return work(), 0;
    } catch (const std::exception& failure) {
      return error = failure.what(), 1;
    }
  }

  // Layers whose first matrices are alike share their trials.
  Trials& trials_of(const MatrixShape& shape, bool of_experts) {
    std::lock_guard lock(mutex);
    const Choices usual = Choices::usual(shape.row_bytes == 2 * shape.cols);
    return trials.try_emplace({shape.kernels, shape.rows, shape.cols, of_experts}, usual).first->second;
  }

  template <typename Work>
  void with_choices(Trials& own, int tokens, int matrices, const Work& work) {
    fixed_choices ? work(*fixed_choices) : own.run(tokens, matrices, work);
  }

  void reserve_private(int tokens, int cols) {
    for (Private& own : of_worker) {
      own.scratch.reserve(scratch_bytes(cols));
      // An AMX tile stores the results of 16 tokens at once.
      for (Buffer* results : {&own.first, &own.second, &own.sums})
        results->reserve<float>(round_up(tokens, 16) * kMaxRows);
    }
  }

  // A small job runs on the calling thread, since waking the team would cost more than the job.
  template <typename Task>
  void each(int count, int64_t values, const Task& task) {
    if (values > 32768 && count > 1) return team.run({count}, [&](int, int, int index) { task(index); });
    for (int index = 0; index < count; ++index) task(index);
  }

  // Rows of 16-bit numbers as floats, `round_up(cols, kColumnPad)` apart, with zeros between.
  const float* widen(const char* x, int tokens, int cols, bool half) {
    const int64_t apart = round_up(cols, kColumnPad);
    float* floats = inputs.reserve<float>(tokens * apart);
    each(tokens, tokens * apart, [&](int token) {
      const char* from = x + int64_t{2} * token * cols;
      float* to = floats + token * apart;
      auto convert = [&](const char* values) { return half ? load_fp16(values) : load_bf16(values); };
      int col = 0;
      for (; col + kLanes <= cols; col += kLanes) store(to + col, convert(from + 2 * col));
      for (; col < apart; col += kLanes)
        store(to + col, col < cols ? convert(Padded<2 * kLanes>(from + 2 * col, 2 * (cols - col)).bytes) : Floats{});
    });
    return floats;
  }

  const bool int8_activations;
  std::mutex mutex;
  std::string error;
  std::map<std::tuple<const Kernels*, int, int, bool>, Trials> trials;
  std::optional<Choices> fixed_choices;
  Batch batch;
  alignas(128) std::vector<Private> of_worker;
  Buffer inputs, prepared, inner, uncombined, partial_sums;
  Team team;  // last, so that it stops before the buffers go
};

}  // namespace lsg
