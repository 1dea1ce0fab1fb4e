// Tasks that combine their own results: the same rows of gate and up, or the same rows of every expert's down.
#pragma once
#include "expert_layer.hpp"

namespace lsg {

class FusedTasks {
 public:
  explicit FusedTasks(const ExpertLayer& layer) : layer_(layer) {}

  void begin(int, int) { down_rows_ = layer_.choices.tasks == Choices::fused_short_down ? layer_.task_rows : kMaxRows; }
  int first_tasks(const StripeInfo& stripe) const { return tasks(stripe.size, layer_.task_rows); }
  int down_tasks() const { return tasks(layer_.info.hidden, down_rows_); }

  void gate_and_up(int worker, int stripe_index, int index) {
    const StripeInfo& stripe = layer_.stripes[stripe_index];
    const int per_expert = tasks(stripe.size, layer_.task_rows), first = index % per_expert * layer_.task_rows;
    const int count = std::min(layer_.task_rows, stripe.size - first);
    const Group& each = *layer_.batch.due[index / per_expert];
    const Group& later = *layer_.batch.due[std::min<size_t>((index + 1) / per_expert, layer_.batch.due.size() - 1)];
    const char* record = layer_.record_of(each, stripe_index);
    const bool gated = stripe.gate.codes >= 0;
    const Matrix gate = first_of(stripe).in(record), up = stripe.up.in(record);
    const Place next =
        layer_.space.team.is_on_last_task(worker)
            ? start_of_down(worker)
            : gate.place((index + 1) % per_expert * layer_.task_rows, layer_.record_of(later, stripe_index) - record);

    Workspace::Private& own = layer_.space.of_worker[worker];
    float *gates = own.first.get<float>(), *ups = own.second.get<float>();
    auto multiply = [&](const Matrix& matrix, Batch::Input input, float* out, Place after) {
      const char* x = layer_.space.prepared.get() + input.at;
      input.method->multiply({matrix, first, count, x, each.count, out, after, own.scratch.get(), layer_.choices});
    };
    if (gated) multiply(gate, each.gate, gates, up.place(first));
    multiply(up, each.up, ups, next);
    const Finish finish_gate(record, stripe.gate, first, count), finish_up(record, stripe.up, first, count);
    for (int t = 0; t < each.count; ++t) {
      float* to = layer_.inner(stripe_index, each.start + t);
      float* own_row = gates + t * kMaxRows;
      for (int r = 0; r < count; r += kLanes) {
        const Floats up = finish_up(ups + t * kMaxRows, r);
        store(own_row + r,
              gated ? layer_.info.activation(finish_gate(own_row, r), up) : layer_.info.activation(up, splat(1)));
      }
      std::memcpy(to + first, own_row, sizeof(float) * count);
      if (first + count == stripe.size) std::fill(to + stripe.size, to + layer_.inner_apart, 0.f);
    }
  }

  void down(int worker, int stripe_index, int task, int tokens, float* out) {
    const int first = task * down_rows_;
    const StripeInfo& stripe = layer_.stripes[stripe_index];
    const int count = std::min(down_rows_, layer_.info.hidden - first);
    const int next_first = layer_.space.team.is_on_last_task(worker) ? first : first + count;
    Workspace::Private& own = layer_.space.of_worker[worker];
    float *results = own.first.get<float>(), *sums = own.sums.get<float>();
    std::memset(sums, 0, sizeof(float) * tokens * kMaxRows);
    for (size_t index = 0; index < layer_.batch.groups.size(); ++index) {
      const Group &each = layer_.batch.groups[index],
                  &later = layer_.batch.groups[(index + 1) % layer_.batch.groups.size()];
      const char* record = layer_.record_of(each, stripe_index);
      const Matrix weights = stripe.down.in(record);
      const Place next = weights.place(index + 1 < layer_.batch.groups.size() ? first : next_first,
                                       layer_.record_of(later, stripe_index) - record);
      const char* x =
          layer_.space.prepared.get() + layer_.batch.inner_at[stripe_index * layer_.batch.groups.size() + index];
      each.down->multiply({weights, first, count, x, each.count, results, next, own.scratch.get(), layer_.choices});
      const Finish finish(record, stripe.down, first, count);
      for (int t = 0; t < each.count; ++t) {
        float* to = sums + layer_.batch.tokens[each.start + t] * kMaxRows;
        for (int r = 0; r < count; r += kLanes)
          store(to + r,
                fma(finish(results + t * kMaxRows, r), splat(layer_.batch.weights[each.start + t]), load(to + r)));
      }
    }
    for (int64_t token = 0; token < tokens; ++token)
      std::memcpy(out + token * layer_.info.hidden + first, sums + token * kMaxRows, sizeof(float) * count);
  }

  void wish_for_gate_and_up(Run run, Wishes& wishes) const {
    const StripeInfo& stripe = layer_.stripes[run.stripe];
    const int per_expert = tasks(stripe.size, layer_.task_rows), first = run.first % per_expert * layer_.task_rows;
    const char* record = layer_.record_of(*layer_.batch.due[run.first / per_expert], run.stripe);
    for (const MatrixInfo* matrix : {&stripe.gate, &stripe.up})
      if (matrix->codes >= 0)
        layer_.wish_for(matrix->in(record), first, layer_.task_rows, Wishes::kMostBytes / 2, wishes);
  }

  void wish_for_down(Run run, Wishes& wishes) const {
    for (const Group& each : layer_.batch.groups)
      layer_.wish_for(layer_.stripes[run.stripe].down.in(layer_.record_of(each, run.stripe)), run.first * down_rows_,
                      run.size() * down_rows_, Wishes::kMostBytes / layer_.batch.groups.size(), wishes);
  }

  // The tasks leave nothing to combine.
  void activate() {}
  void add_up(int, int, float*) {}

 private:
  using Group = Batch::Group;

  Place start_of_down(int worker) const {
    const Run run = layer_.space.team.first_run(worker, layer_.batch.down_tasks);
    const int first = std::min<int>(run.first * down_rows_, layer_.info.hidden - 1);
    return layer_.stripes[run.stripe].down.in(layer_.record_of(*layer_.batch.due[0], run.stripe)).place(first);
  }

  const ExpertLayer& layer_;
  int down_rows_ = kMaxRows;
};

}  // namespace lsg
