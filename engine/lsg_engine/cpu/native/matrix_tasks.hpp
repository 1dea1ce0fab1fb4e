// Tasks that each have rows of one matrix, in the order of memory. Their results are combined after each job.
#pragma once
#include "expert_layer.hpp"

namespace lsg {

class MatrixTasks {
 public:
  explicit MatrixTasks(const ExpertLayer& layer) : layer_(layer) {}

  void begin(int tokens, int widest) {
    uncombined_apart_ = round_up(std::max(layer_.info.hidden, widest), kColumnPad);
    layer_.space.uncombined.reserve<float>((layer_.stripes.size() * layer_.batch.tokens.size() + tokens) *
                                           uncombined_apart_);
  }
  int first_tasks(const StripeInfo& stripe) const {
    return tasks(stripe.size, layer_.task_rows) * first_matrices(stripe);
  }
  int down_tasks() const { return tasks(layer_.info.hidden, kMaxRows) * layer_.batch.groups.size(); }

  void gate_and_up(int worker, int stripe, int index) {
    const Rows rows = rows_in_gate_or_up(stripe, index);
    const Place next = layer_.space.team.is_on_last_task(worker) ? start_of_down(worker)
                                                                 : rows_in_gate_or_up(stripe, index + 1).place();
    if (&rows.info == &layer_.stripes[stripe].up)
      multiply_into(layer_.inner(stripe, rows.group.start), layer_.inner_apart, worker, rows, rows.group.up, next);
    else
      multiply_into(uncombined(stripe, rows.group.start), uncombined_apart_, worker, rows, rows.group.gate, next);
  }

  void down(int worker, int stripe, int index, int, float*) {
    const Rows rows = rows_in_down(stripe, index);
    const Input input{
        rows.group.down,
        layer_.batch.inner_at[stripe * layer_.batch.groups.size() + (&rows.group - layer_.batch.groups.data())]};
    const Place next = rows_in_down(stripe, index + !layer_.space.team.is_on_last_task(worker)).place();
    multiply_into(uncombined(stripe, rows.group.start), uncombined_apart_, worker, rows, input, next);
  }

  void wish_for_gate_and_up(Run run, Wishes& wishes) const {
    wish_for(rows_in_gate_or_up(run.stripe, run.first), run.size(), wishes);
  }
  void wish_for_down(Run run, Wishes& wishes) const {
    wish_for(rows_in_down(run.stripe, run.first), run.size(), wishes);
  }

  void activate() {
    const int pairs = layer_.batch.tokens.size(), rows = layer_.stripes.size() * pairs;
    layer_.space.each(rows, rows * layer_.inner_apart, [&](int row) {
      const StripeInfo& stripe = layer_.stripes[row / pairs];
      float *ups = layer_.inner(row / pairs, row % pairs), *gates = uncombined(row / pairs, row % pairs);
      for (int r = 0; r < stripe.size; r += kLanes)
        store(ups + r, stripe.gate.codes >= 0 ? layer_.info.activation(load(gates + r), load(ups + r))
                                              : layer_.info.activation(load(ups + r), splat(1)));
      std::fill(ups + stripe.size, ups + layer_.inner_apart, 0.f);
    });
  }

  // Adds each token's pairs in the order in which FusedTasks does.
  void add_up(int stripe, int tokens, float* out) {
    const int pairs = layer_.batch.tokens.size();
    layer_.space.each(tokens, int64_t{pairs} * layer_.info.hidden, [&](int64_t token) {
      float* sums = uncombined(layer_.stripes.size(), token);
      std::fill_n(sums, uncombined_apart_, 0.f);
      for (int pair = 0; pair < pairs; ++pair) {
        if (layer_.batch.tokens[pair] != token) continue;
        const float* results = uncombined(stripe, pair);
        const Floats weight = splat(layer_.batch.weights[pair]);
        for (int r = 0, end = layer_.info.hidden; r < end; r += kLanes)
          store(sums + r, fma(load(results + r), weight, load(sums + r)));
      }
      std::copy_n(sums, layer_.info.hidden, out + token * layer_.info.hidden);
    });
  }

 private:
  using Input = Batch::Input;
  using Group = Batch::Group;

  // What a task reads.
  struct Rows {
    const Group& group;
    const MatrixInfo& info;
    const char* record;
    int first, count;

    Place place() const { return info.in(record).place(first); }
  };

  // Here and in down, an index past the last task gives the last task's rows.
  Rows rows_in_gate_or_up(int stripe_index, int index) const {
    const StripeInfo& stripe = layer_.stripes[stripe_index];
    index = std::min(index, layer_.batch.first_tasks[stripe_index] - 1);
    const int per_matrix = tasks(stripe.size, layer_.task_rows), matrix = index / per_matrix,
              first = index % per_matrix * layer_.task_rows;
    const Group& each = *layer_.batch.due[matrix / first_matrices(stripe)];
    return {each, matrix % 2 ? stripe.up : first_of(stripe), layer_.record_of(each, stripe_index), first,
            std::min(layer_.task_rows, stripe.size - first)};
  }

  Rows rows_in_down(int stripe, int index) const {
    index = std::min(index, layer_.batch.down_tasks[stripe] - 1);
    const int per_matrix = tasks(layer_.info.hidden, kMaxRows), first = index % per_matrix * kMaxRows;
    const Group& each = layer_.batch.groups[index / per_matrix];
    return {each, layer_.stripes[stripe].down, layer_.record_of(each, stripe), first,
            std::min(kMaxRows, layer_.info.hidden - first)};
  }

  Place start_of_down(int worker) const {
    const Run run = layer_.space.team.first_run(worker, layer_.batch.down_tasks);
    return rows_in_down(run.stripe, run.first).place();
  }

  // Each of the group's tokens has a row in `out`, padded to whole vectors.
  void multiply_into(float* out, int64_t apart, int worker, const Rows& rows, Input input, Place next) {
    Workspace::Private& own = layer_.space.of_worker[worker];
    float* results = own.first.get<float>();
    input.method->multiply({rows.info.in(rows.record), rows.first, rows.count, layer_.space.prepared.get() + input.at,
                            rows.group.count, results, next, own.scratch.get(), layer_.choices});
    const Finish finish(rows.record, rows.info, rows.first, rows.count);
    for (int t = 0; t < rows.group.count; ++t)
      for (int r = 0; r < rows.count; r += kLanes)
        store(out + t * apart + rows.first + r, finish(results + t * kMaxRows, r));
  }

  void wish_for(const Rows& rows, int task_count, Wishes& wishes) const {
    layer_.wish_for(rows.info.in(rows.record), rows.first, task_count * rows.count, Wishes::kMostBytes, wishes);
  }

  static int first_matrices(const StripeInfo& stripe) { return stripe.gate.codes < 0 ? 1 : 2; }

  // A pair's results of gate, and later of down. After the last stripe comes a row for each token's sum.
  float* uncombined(int stripe, int pair) {
    return layer_.space.uncombined.get<float>() + (stripe * layer_.batch.tokens.size() + pair) * uncombined_apart_;
  }

  const ExpertLayer& layer_;
  int64_t uncombined_apart_ = 0;
};

}  // namespace lsg
