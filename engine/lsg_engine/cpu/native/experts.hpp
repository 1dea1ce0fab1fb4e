// One layer's experts. A batch's (token, expert) pairs are grouped by expert, so each expert is read once.
//
// Every sum has a fixed order, so the result does not depend on the number of workers or on their timing.
#pragma once
#include <stdexcept>

#include "activation.hpp"
#include "whereabouts.hpp"
#include "workspace.hpp"

namespace lsg {

struct MatrixInfo {
  int64_t codes, scales, global_scale, bias;  // offsets in an expert's record; negative for a part that it lacks
  MatrixShape shape;

  Matrix in(const char* record) const { return shape.at(record + codes, scales < 0 ? nullptr : record + scales); }
};

struct StripeInfo {
  const char* base;
  int64_t record_bytes;
  int32_t size;  // intermediate channels
  MatrixInfo gate, up, down;
};

struct ExpertsInfo {
  int32_t experts, hidden, half;
  Activation activation;
  int32_t stripe_count;
  const StripeInfo* stripes;
};

class Experts {
 public:
  Experts(Workspace& space, const ExpertsInfo& info)
      : space_(space),
        batch_(space.batch),
        info_(info),
        stripes_(info.stripes, info.stripes + info.stripe_count),
        trials_(space.trials_of(stripes_[0].up.shape, true)) {}

  Workspace& space() { return space_; }

  // Without `where`, each expert lies in the store's row of its number.
  void forward(const char* x, const int32_t* ids, const float* weights, int tokens, int top_k, float* out,
               const Whereabouts* where) {
    where_ = where;
    for (int64_t done = 0; done < tokens; done += Workspace::kMaxTokens)
      piece(x + 2 * done * info_.hidden, ids + done * top_k, weights + done * top_k,
            std::min<int>(Workspace::kMaxTokens, tokens - done), top_k, out + done * info_.hidden);
  }

 private:
  static constexpr int kShortRows = 16;

  using Input = Batch::Input;
  using Group = Batch::Group;

  // What a task reads with Choices::by_matrix.
  struct Rows {
    const Group& group;
    const MatrixInfo& info;
    const char* record;
    int first, count;

    Place place() const { return info.in(record).place(first); }
  };

  void piece(const char* x, const int32_t* ids, const float* weights, int tokens, int top_k, float* out) {
    group(ids, weights, tokens, top_k);
    if (batch_.groups.empty()) return void(std::memset(out, 0, sizeof(float) * tokens * info_.hidden));
    space_.with_choices(trials_, tokens, batch_.groups.size(), [&](Choices choices) {
      choices_ = choices;
      compute(x, tokens, out);
    });
  }

  void compute(const char* x, int tokens, float* out) {
    int widest = 0, largest_group = 0;
    for (const StripeInfo& stripe : stripes_) widest = std::max(widest, stripe.size);
    for (const Group& each : batch_.groups) largest_group = std::max(largest_group, each.count);
    space_.reserve_private(std::max(tokens, largest_group), std::max(info_.hidden, widest));
    // Short tasks spread a small batch evenly over the workers. AMX tiles need tasks of kMaxRows rows.
    task_rows_ = largest_group > 4 || space_.team.size() <= 4 ? kMaxRows : kShortRows;
    down_rows_ = choices_.tasks == Choices::fused_short_down ? task_rows_ : kMaxRows;
    batch_.down_tasks.assign(stripes_.size(),
                             tasks(info_.hidden, down_rows_) * (by_matrix() ? batch_.groups.size() : 1));
    inner_apart_ = round_up(widest, kColumnPad);
    space_.inner.reserve<float>(stripes_.size() * batch_.tokens.size() * inner_apart_);
    if (by_matrix()) {
      uncombined_apart_ = round_up(std::max(info_.hidden, widest), kColumnPad);
      space_.uncombined.reserve<float>((stripes_.size() * batch_.tokens.size() + tokens) * uncombined_apart_);
    }

    // The experts that are in RAM are begun while the disk reads the others.
    choose_due(false);
    space_.team.alone([&] { prepare_inputs(space_.widen(x, tokens, info_.hidden, info_.half)); },
                      [this](int worker, Wishes& wishes) { wish_for_gate_and_up(worker, wishes); });
    run_gate_and_up(batch_.due.size() == batch_.groups.size());
    if (batch_.due.size() < batch_.groups.size()) {
      if (const char* fault = where_->await_late(where_->context)) throw std::runtime_error(fault);
      choose_due(true);
      run_gate_and_up(true);
    }

    if (by_matrix()) activate_all();
    prepare_inner();
    const int64_t values = int64_t{tokens} * info_.hidden;
    float* partial = space_.partial_sums.reserve<float>((stripes_.size() - 1) * values);
    const auto sums_of = [partial, values, out](int stripe) { return stripe ? partial + (stripe - 1) * values : out; };
    space_.team.run(batch_.down_tasks, [this, tokens, sums_of](int worker, int stripe, int index) {
      by_matrix() ? down_of_one(worker, stripe, index)
                  : down(worker, stripe, index * down_rows_, tokens, sums_of(stripe));
    });
    if (by_matrix())
      for (size_t stripe = 0; stripe < stripes_.size(); ++stripe) add_up(stripe, tokens, sums_of(stripe));
    if (stripes_.size() > 1)
      space_.each(tokens, values * stripes_.size(), [&](int token) {
        for (size_t other = 0; other + 1 < stripes_.size(); ++other)
          for (int64_t at = int64_t{token} * info_.hidden, end = at + info_.hidden; at < end; ++at)
            out[at] += partial[other * values + at];
      });
  }

  void choose_due(bool late) {
    batch_.due.clear();
    for (const Group& each : batch_.groups)
      if (late == (where_ && where_->late[each.expert])) batch_.due.push_back(&each);
    batch_.first_tasks.clear();
    for (const StripeInfo& stripe : stripes_)
      batch_.first_tasks.push_back(batch_.due.size() * tasks(stripe.size, task_rows_) *
                                   (by_matrix() ? first_matrices(stripe) : 1));
  }

  void run_gate_and_up(bool down_is_next) {
    if (batch_.due.empty()) return;
    space_.team.run(
        batch_.first_tasks,
        [this](int worker, int stripe, int index) {
          by_matrix() ? gate_or_up(worker, stripe, index) : gate_and_up(worker, stripe, index);
        },
        [this, down_is_next](int worker, Wishes& wishes) {
          if (down_is_next) wish_for_down(worker, wishes);
        });
  }

  void wish_for_gate_and_up(int worker, Wishes& wishes) const {
    const Run run = space_.team.first_run(worker, batch_.first_tasks);
    if (!run.size()) return;
    if (by_matrix()) return wish_for(rows_in_gate_or_up(run.stripe, run.first), run.size(), wishes);
    const StripeInfo& stripe = stripes_[run.stripe];
    const int per_expert = tasks(stripe.size, task_rows_), first = run.first % per_expert * task_rows_;
    const char* record = record_of(*batch_.due[run.first / per_expert], run.stripe);
    for (const MatrixInfo* matrix : {&stripe.gate, &stripe.up})
      if (matrix->codes >= 0) wish_for(matrix->in(record), first, task_rows_, Wishes::kMostBytes / 2, wishes);
  }

  void wish_for_down(int worker, Wishes& wishes) const {
    const Run run = space_.team.first_run(worker, batch_.down_tasks);
    if (by_matrix()) return wish_for(rows_in_down(run.stripe, run.first), run.size(), wishes);
    for (const Group& each : batch_.groups)
      wish_for(stripes_[run.stripe].down.in(record_of(each, run.stripe)), run.first * down_rows_,
               run.size() * down_rows_, Wishes::kMostBytes / batch_.groups.size(), wishes);
  }

  void wish_for(const Rows& rows, int task_count, Wishes& wishes) const {
    wish_for(rows.info.in(rows.record), rows.first, task_count * rows.count, Wishes::kMostBytes, wishes);
  }

  void wish_for(const Matrix& matrix, int first, int rows, int64_t most_bytes, Wishes& wishes) const {
    rows = std::min<int64_t>({rows, matrix.rows - first, most_bytes / matrix.row_bytes});
    if (rows <= 0 || !choices_.fetch_while_waiting) return;
    if (matrix.scales) wishes.add(matrix.scales_of(first), matrix.scales_of(first + rows) - matrix.scales_of(first));
    wishes.add(matrix.row(first), rows * matrix.row_bytes);
  }

  void group(const int32_t* ids, const float* weights, int tokens, int top_k) {
    auto valid = [&](int id) { return id >= 0 && id < info_.experts; };
    batch_.cursor.assign(info_.experts, 0);
    for (int pair = 0; pair < tokens * top_k; ++pair)
      if (valid(ids[pair])) ++batch_.cursor[ids[pair]];
    batch_.groups.clear();
    const StripeInfo& any = stripes_[0];
    int pairs = 0;
    for (int expert = 0; expert < info_.experts; ++expert) {
      const int count = batch_.cursor[expert];
      if (count)
        batch_.groups.push_back(
            {expert, pairs, count, {method(first_of(any), count)}, {method(any.up, count)}, method(any.down, count)});
      batch_.cursor[expert] = pairs, pairs += count;
    }
    batch_.tokens.resize(pairs), batch_.weights.resize(pairs);
    for (int pair = 0; pair < tokens * top_k; ++pair) {
      if (!valid(ids[pair])) continue;
      const int at = batch_.cursor[ids[pair]]++;
      batch_.tokens[at] = pair / top_k, batch_.weights[at] = weights[pair];
    }
  }

  void prepare_inputs(const float* x) {
    batch_.rows.clear();
    for (int token : batch_.tokens) batch_.rows.push_back(x + token * round_up(info_.hidden, kColumnPad));
    // Experts that get the same tokens, as all do at batch 1, share one copy. So do gate and up, with one method.
    int64_t bytes = 0;
    batch_.distinct.clear();
    auto add = [&](const Group& each, Input& input) {
      batch_.distinct.emplace_back(&each, &input);
      input.at = bytes, bytes += input.method->prepared_bytes(each.count, info_.hidden);
    };
    for (Group& each : batch_.groups) {
      const Group* last = batch_.distinct.empty() ? nullptr : batch_.distinct.back().first;
      auto first = batch_.tokens.begin() + each.start;
      if (last && last->count == each.count &&
          std::equal(first, first + each.count, batch_.tokens.begin() + last->start)) {
        each.gate = last->gate, each.up = last->up;
        continue;
      }
      add(each, each.up);
      each.gate.method == each.up.method ? void(each.gate = each.up) : add(each, each.gate);
    }
    char* prepared = space_.prepared.reserve(bytes);
    space_.each(batch_.distinct.size(), bytes / 2, [&](int index) {
      const auto [each, input] = batch_.distinct[index];
      input->method->prepare(&batch_.rows[each->start], each->count, info_.hidden, prepared + input->at);
    });
  }

  void prepare_inner() {
    batch_.rows.clear();
    batch_.inner_at.clear();
    int64_t bytes = 0;
    for (size_t stripe = 0; stripe < stripes_.size(); ++stripe) {
      for (size_t pair = 0; pair < batch_.tokens.size(); ++pair) batch_.rows.push_back(inner(stripe, pair));
      for (const Group& each : batch_.groups)
        batch_.inner_at.push_back(bytes), bytes += each.down->prepared_bytes(each.count, stripes_[stripe].size);
    }
    char* prepared = space_.prepared.reserve(bytes);
    space_.each(batch_.inner_at.size(), bytes / 2, [&](int index) {
      const int stripe = index / batch_.groups.size();
      const Group& each = batch_.groups[index % batch_.groups.size()];
      each.down->prepare(&batch_.rows[stripe * batch_.tokens.size() + each.start], each.count, stripes_[stripe].size,
                         prepared + batch_.inner_at[index]);
    });
  }

  void gate_and_up(int worker, int stripe_index, int index) {
    const StripeInfo& stripe = stripes_[stripe_index];
    const int per_expert = tasks(stripe.size, task_rows_), first = index % per_expert * task_rows_;
    const int count = std::min(task_rows_, stripe.size - first);
    const Group& each = *batch_.due[index / per_expert];
    const Group& later = *batch_.due[std::min<size_t>((index + 1) / per_expert, batch_.due.size() - 1)];
    const char* record = record_of(each, stripe_index);
    const bool gated = stripe.gate.codes >= 0;
    const Matrix gate = first_of(stripe).in(record), up = stripe.up.in(record);
    const Place next = space_.team.is_on_last_task(worker)
                           ? start_of_down(worker)
                           : gate.place((index + 1) % per_expert * task_rows_, record_of(later, stripe_index) - record);

    Workspace::Private& own = space_.of_worker[worker];
    float *gates = own.first.get<float>(), *ups = own.second.get<float>();
    auto multiply = [&](const Matrix& matrix, Input input, float* out, Place after) {
      const char* x = space_.prepared.get() + input.at;
      input.method->multiply({matrix, first, count, x, each.count, out, after, own.scratch.get(), choices_});
    };
    if (gated) multiply(gate, each.gate, gates, up.place(first));
    multiply(up, each.up, ups, next);
    const Finish finish_gate(record, stripe.gate, first, count), finish_up(record, stripe.up, first, count);
    for (int t = 0; t < each.count; ++t) {
      float* to = inner(stripe_index, each.start + t);
      float* own_row = gates + t * kMaxRows;
      for (int r = 0; r < count; r += kLanes) {
        const Floats up = finish_up(ups + t * kMaxRows, r);
        store(own_row + r, gated ? info_.activation(finish_gate(own_row, r), up) : info_.activation(up, splat(1)));
      }
      std::memcpy(to + first, own_row, sizeof(float) * count);
      if (first + count == stripe.size) std::fill(to + stripe.size, to + inner_apart_, 0.f);
    }
  }

  Place start_of_down(int worker) const {
    const Run run = space_.team.first_run(worker, batch_.down_tasks);
    if (by_matrix()) return rows_in_down(run.stripe, run.first).place();
    const int first = std::min<int>(run.first * down_rows_, info_.hidden - 1);
    return stripes_[run.stripe].down.in(record_of(*batch_.due[0], run.stripe)).place(first);
  }

  void down(int worker, int stripe_index, int first, int tokens, float* out) {
    const StripeInfo& stripe = stripes_[stripe_index];
    const int count = std::min(down_rows_, info_.hidden - first);
    const int next_first = space_.team.is_on_last_task(worker) ? first : first + count;
    Workspace::Private& own = space_.of_worker[worker];
    float *results = own.first.get<float>(), *sums = own.sums.get<float>();
    std::memset(sums, 0, sizeof(float) * tokens * kMaxRows);
    for (size_t index = 0; index < batch_.groups.size(); ++index) {
      const Group &each = batch_.groups[index], &later = batch_.groups[(index + 1) % batch_.groups.size()];
      const char* record = record_of(each, stripe_index);
      const Matrix weights = stripe.down.in(record);
      const Place next =
          weights.place(index + 1 < batch_.groups.size() ? first : next_first, record_of(later, stripe_index) - record);
      const char* x = space_.prepared.get() + batch_.inner_at[stripe_index * batch_.groups.size() + index];
      each.down->multiply({weights, first, count, x, each.count, results, next, own.scratch.get(), choices_});
      const Finish finish(record, stripe.down, first, count);
      for (int t = 0; t < each.count; ++t) {
        float* to = sums + batch_.tokens[each.start + t] * kMaxRows;
        for (int r = 0; r < count; r += kLanes)
          store(to + r, fma(finish(results + t * kMaxRows, r), splat(batch_.weights[each.start + t]), load(to + r)));
      }
    }
    for (int64_t token = 0; token < tokens; ++token)
      std::memcpy(out + token * info_.hidden + first, sums + token * kMaxRows, sizeof(float) * count);
  }

  bool by_matrix() const { return choices_.tasks == Choices::by_matrix; }

  // Here and in down, an index past the last task gives the last task's rows.
  Rows rows_in_gate_or_up(int stripe_index, int index) const {
    const StripeInfo& stripe = stripes_[stripe_index];
    index = std::min(index, batch_.first_tasks[stripe_index] - 1);
    const int per_matrix = tasks(stripe.size, task_rows_), matrix = index / per_matrix,
              first = index % per_matrix * task_rows_;
    const Group& each = *batch_.due[matrix / first_matrices(stripe)];
    return {each, matrix % 2 ? stripe.up : first_of(stripe), record_of(each, stripe_index), first,
            std::min(task_rows_, stripe.size - first)};
  }

  Rows rows_in_down(int stripe, int index) const {
    index = std::min(index, batch_.down_tasks[stripe] - 1);
    const int per_matrix = tasks(info_.hidden, down_rows_), first = index % per_matrix * down_rows_;
    const Group& each = batch_.groups[index / per_matrix];
    return {each, stripes_[stripe].down, record_of(each, stripe), first, std::min(down_rows_, info_.hidden - first)};
  }

  void gate_or_up(int worker, int stripe, int index) {
    const Rows rows = rows_in_gate_or_up(stripe, index);
    const Place next =
        space_.team.is_on_last_task(worker) ? start_of_down(worker) : rows_in_gate_or_up(stripe, index + 1).place();
    if (&rows.info == &stripes_[stripe].up)
      multiply_into(inner(stripe, rows.group.start), inner_apart_, worker, rows, rows.group.up, next);
    else
      multiply_into(uncombined(stripe, rows.group.start), uncombined_apart_, worker, rows, rows.group.gate, next);
  }

  void down_of_one(int worker, int stripe, int index) {
    const Rows rows = rows_in_down(stripe, index);
    const Input input{rows.group.down,
                      batch_.inner_at[stripe * batch_.groups.size() + (&rows.group - batch_.groups.data())]};
    const Place next = rows_in_down(stripe, index + !space_.team.is_on_last_task(worker)).place();
    multiply_into(uncombined(stripe, rows.group.start), uncombined_apart_, worker, rows, input, next);
  }

  // Each of the group's tokens has a row in `out`, padded to whole vectors.
  void multiply_into(float* out, int64_t apart, int worker, const Rows& rows, Input input, Place next) {
    Workspace::Private& own = space_.of_worker[worker];
    float* results = own.first.get<float>();
    input.method->multiply({rows.info.in(rows.record), rows.first, rows.count, space_.prepared.get() + input.at,
                            rows.group.count, results, next, own.scratch.get(), choices_});
    const Finish finish(rows.record, rows.info, rows.first, rows.count);
    for (int t = 0; t < rows.group.count; ++t)
      for (int r = 0; r < rows.count; r += kLanes)
        store(out + t * apart + rows.first + r, finish(results + t * kMaxRows, r));
  }

  void activate_all() {
    const int pairs = batch_.tokens.size(), rows = stripes_.size() * pairs;
    space_.each(rows, rows * inner_apart_, [&](int row) {
      const StripeInfo& stripe = stripes_[row / pairs];
      float *ups = inner(row / pairs, row % pairs), *gates = uncombined(row / pairs, row % pairs);
      for (int r = 0; r < stripe.size; r += kLanes)
        store(ups + r, stripe.gate.codes >= 0 ? info_.activation(load(gates + r), load(ups + r))
                                              : info_.activation(load(ups + r), splat(1)));
      std::fill(ups + stripe.size, ups + inner_apart_, 0.f);
    });
  }

  // Adds each token's pairs in the order in which `down` does.
  void add_up(int stripe, int tokens, float* out) {
    const int pairs = batch_.tokens.size();
    space_.each(tokens, int64_t{pairs} * info_.hidden, [&](int64_t token) {
      float* sums = uncombined(stripes_.size(), token);
      std::fill_n(sums, uncombined_apart_, 0.f);
      for (int pair = 0; pair < pairs; ++pair) {
        if (batch_.tokens[pair] != token) continue;
        const float* results = uncombined(stripe, pair);
        const Floats weight = splat(batch_.weights[pair]);
        for (int r = 0, end = info_.hidden; r < end; r += kLanes)
          store(sums + r, fma(load(results + r), weight, load(sums + r)));
      }
      std::copy_n(sums, info_.hidden, out + token * info_.hidden);
    });
  }

  // Applies a matrix's global scale and bias to its products.
  struct Finish {
    Finish(const char* record, const MatrixInfo& info, int first, int count) {
      if (info.global_scale >= 0) std::memcpy(&scale, record + info.global_scale, sizeof scale);
      if (info.bias >= 0) std::memcpy(bias, record + info.bias + sizeof(float) * first, sizeof(float) * count);
    }
    Floats operator()(const float* products, int r) const {
      return fma(load(products + r), splat(scale), load(bias + r));
    }
    float scale = 1, bias[kMaxRows] = {};
  };

  const char* record_of(const Group& group, int stripe) const {
    if (where_) return where_->records[stripe * info_.experts + group.expert];
    return stripes_[stripe].base + group.expert * stripes_[stripe].record_bytes;
  }

  // The matrix that an expert reads first.
  static const MatrixInfo& first_of(const StripeInfo& stripe) {
    return stripe.gate.codes < 0 ? stripe.up : stripe.gate;
  }

  static int first_matrices(const StripeInfo& stripe) { return stripe.gate.codes < 0 ? 1 : 2; }

  const Method* method(const MatrixInfo& matrix, int tokens) const {
    return &matrix.shape.kernels->choose(tokens, {info_.half != 0, space_.int8_activations});
  }

  static int tasks(int rows, int rows_each) { return (rows + rows_each - 1) / rows_each; }
  float* inner(int stripe, int pair) {
    return space_.inner.get<float>() + (stripe * batch_.tokens.size() + pair) * inner_apart_;
  }
  // A pair's results of gate, and later of down. After the last stripe comes a row for each token's sum.
  float* uncombined(int stripe, int pair) {
    return space_.uncombined.get<float>() + (stripe * batch_.tokens.size() + pair) * uncombined_apart_;
  }

  Workspace& space_;
  Batch& batch_;
  const ExpertsInfo info_;
  const std::vector<StripeInfo> stripes_;
  Trials& trials_;
  const Whereabouts* where_ = nullptr;
  Choices choices_;
  int task_rows_ = kMaxRows, down_rows_ = kMaxRows;
  int64_t inner_apart_ = 0, uncombined_apart_ = 0;
};

}  // namespace lsg
