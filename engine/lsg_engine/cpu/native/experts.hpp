// One layer's experts. A batch's (token, expert) pairs are grouped by expert, so each expert is read once.
//
// Every sum has a fixed order, so the result does not depend on the number of workers or on their timing.
#pragma once
#include <stdexcept>

#include "fused_tasks.hpp"
#include "matrix_tasks.hpp"

namespace lsg {

class Experts {
 public:
  Experts(Workspace& space, const ExpertsInfo& info)
      : layer_(space, info), trials_(space.trials_of(layer_.stripes[0].up.shape, true)) {}

  Workspace& space() { return layer_.space; }

  // Without `where`, each expert lies in the store's row of its number.
  void forward(const char* x, const int32_t* ids, const float* weights, int tokens, int top_k, float* out,
               const Whereabouts* where) {
    layer_.where = where;
    for (int64_t done = 0; done < tokens; done += Workspace::kMaxTokens)
      piece(x + 2 * done * layer_.info.hidden, ids + done * top_k, weights + done * top_k,
            std::min<int>(Workspace::kMaxTokens, tokens - done), top_k, out + done * layer_.info.hidden);
  }

 private:
  static constexpr int kShortRows = 16;

  using Input = Batch::Input;
  using Group = Batch::Group;

  void piece(const char* x, const int32_t* ids, const float* weights, int tokens, int top_k, float* out) {
    group(ids, weights, tokens, top_k);
    if (layer_.batch.groups.empty()) return void(std::memset(out, 0, sizeof(float) * tokens * layer_.info.hidden));
    layer_.space.with_choices(trials_, tokens, layer_.batch.groups.size(), [&](Choices choices) {
      layer_.choices = choices;
      choices.tasks == Choices::by_matrix ? compute(by_matrix_, x, tokens, out) : compute(fused_, x, tokens, out);
    });
  }

  // `work` is FusedTasks or MatrixTasks, which cut the two jobs into tasks in different ways.
  template <typename Tasks>
  void compute(Tasks& work, const char* x, int tokens, float* out) {
    int widest = 0, largest_group = 0;
    for (const StripeInfo& stripe : layer_.stripes) widest = std::max(widest, stripe.size);
    for (const Group& each : layer_.batch.groups) largest_group = std::max(largest_group, each.count);
    layer_.space.reserve_private(std::max(tokens, largest_group), std::max(layer_.info.hidden, widest));
    // Short tasks spread a small batch evenly over the workers. AMX tiles need tasks of kMaxRows rows.
    layer_.task_rows = largest_group > 4 || layer_.space.team.size() <= 4 ? kMaxRows : kShortRows;
    layer_.inner_apart = round_up(widest, kColumnPad);
    layer_.space.inner.reserve<float>(layer_.stripes.size() * layer_.batch.tokens.size() * layer_.inner_apart);
    work.begin(tokens, widest);
    layer_.batch.down_tasks.assign(layer_.stripes.size(), work.down_tasks());

    // The experts that are in RAM are begun while the disk reads the others.
    choose_due(work, false);
    layer_.space.team.alone(
        [&] { prepare_inputs(layer_.space.widen(x, tokens, layer_.info.hidden, layer_.info.half)); },
        [this, &work](int worker, Wishes& wishes) {
          if (const Run run = layer_.space.team.first_run(worker, layer_.batch.first_tasks); run.size())
            work.wish_for_gate_and_up(run, wishes);
        });
    run_gate_and_up(work, layer_.batch.due.size() == layer_.batch.groups.size());
    if (layer_.batch.due.size() < layer_.batch.groups.size()) {
      if (const char* fault = layer_.where->await_late(layer_.where->context)) throw std::runtime_error(fault);
      choose_due(work, true);
      run_gate_and_up(work, true);
    }

    work.activate();
    prepare_inner();
    const int64_t values = int64_t{tokens} * layer_.info.hidden;
    float* partial = layer_.space.partial_sums.reserve<float>((layer_.stripes.size() - 1) * values);
    const auto sums_of = [partial, values, out](int stripe) { return stripe ? partial + (stripe - 1) * values : out; };
    layer_.space.team.run(layer_.batch.down_tasks, [&work, tokens, sums_of](int worker, int stripe, int index) {
      work.down(worker, stripe, index, tokens, sums_of(stripe));
    });
    for (size_t stripe = 0; stripe < layer_.stripes.size(); ++stripe) work.add_up(stripe, tokens, sums_of(stripe));
    if (layer_.stripes.size() > 1)
      layer_.space.each(tokens, values * layer_.stripes.size(), [&](int token) {
        for (size_t other = 0; other + 1 < layer_.stripes.size(); ++other)
          for (int64_t at = int64_t{token} * layer_.info.hidden, end = at + layer_.info.hidden; at < end; ++at)
            out[at] += partial[other * values + at];
      });
  }

  template <typename Tasks>
  void choose_due(const Tasks& work, bool late) {
    layer_.batch.due.clear();
    for (const Group& each : layer_.batch.groups)
      if (late == (layer_.where && layer_.where->late[each.expert])) layer_.batch.due.push_back(&each);
    layer_.batch.first_tasks.clear();
    for (const StripeInfo& stripe : layer_.stripes)
      layer_.batch.first_tasks.push_back(layer_.batch.due.size() * work.first_tasks(stripe));
  }

  template <typename Tasks>
  void run_gate_and_up(Tasks& work, bool down_is_next) {
    if (layer_.batch.due.empty()) return;
    layer_.space.team.run(
        layer_.batch.first_tasks,
        [&work](int worker, int stripe, int index) { work.gate_and_up(worker, stripe, index); },
        [this, &work, down_is_next](int worker, Wishes& wishes) {
          if (down_is_next) work.wish_for_down(layer_.space.team.first_run(worker, layer_.batch.down_tasks), wishes);
        });
  }

  void group(const int32_t* ids, const float* weights, int tokens, int top_k) {
    auto valid = [&](int id) { return id >= 0 && id < layer_.info.experts; };
    layer_.batch.cursor.assign(layer_.info.experts, 0);
    for (int pair = 0; pair < tokens * top_k; ++pair)
      if (valid(ids[pair])) ++layer_.batch.cursor[ids[pair]];
    layer_.batch.groups.clear();
    const StripeInfo& any = layer_.stripes[0];
    int pairs = 0;
    for (int expert = 0; expert < layer_.info.experts; ++expert) {
      const int count = layer_.batch.cursor[expert];
      if (count)
        layer_.batch.groups.push_back(
            {expert, pairs, count, {method(first_of(any), count)}, {method(any.up, count)}, method(any.down, count)});
      layer_.batch.cursor[expert] = pairs, pairs += count;
    }
    layer_.batch.tokens.resize(pairs), layer_.batch.weights.resize(pairs);
    for (int pair = 0; pair < tokens * top_k; ++pair) {
      if (!valid(ids[pair])) continue;
      const int at = layer_.batch.cursor[ids[pair]]++;
      layer_.batch.tokens[at] = pair / top_k, layer_.batch.weights[at] = weights[pair];
    }
  }

  void prepare_inputs(const float* x) {
    layer_.batch.rows.clear();
    for (int token : layer_.batch.tokens)
      layer_.batch.rows.push_back(x + token * round_up(layer_.info.hidden, kColumnPad));
    // Experts that get the same tokens, as all do at batch 1, share one copy. So do gate and up, with one method.
    int64_t bytes = 0;
    layer_.batch.distinct.clear();
    auto add = [&](const Group& each, Input& input) {
      layer_.batch.distinct.emplace_back(&each, &input);
      input.at = bytes, bytes += input.method->prepared_bytes(each.count, layer_.info.hidden);
    };
    for (Group& each : layer_.batch.groups) {
      const Group* last = layer_.batch.distinct.empty() ? nullptr : layer_.batch.distinct.back().first;
      auto first = layer_.batch.tokens.begin() + each.start;
      if (last && last->count == each.count &&
          std::equal(first, first + each.count, layer_.batch.tokens.begin() + last->start)) {
        each.gate = last->gate, each.up = last->up;
        continue;
      }
      add(each, each.up);
      each.gate.method == each.up.method ? void(each.gate = each.up) : add(each, each.gate);
    }
    char* prepared = layer_.space.prepared.reserve(bytes);
    layer_.space.each(layer_.batch.distinct.size(), bytes / 2, [&](int index) {
      const auto [each, input] = layer_.batch.distinct[index];
      input->method->prepare(&layer_.batch.rows[each->start], each->count, layer_.info.hidden, prepared + input->at);
    });
  }

  void prepare_inner() {
    layer_.batch.rows.clear();
    layer_.batch.inner_at.clear();
    int64_t bytes = 0;
    for (size_t stripe = 0; stripe < layer_.stripes.size(); ++stripe) {
      for (size_t pair = 0; pair < layer_.batch.tokens.size(); ++pair)
        layer_.batch.rows.push_back(layer_.inner(stripe, pair));
      for (const Group& each : layer_.batch.groups)
        layer_.batch.inner_at.push_back(bytes),
            bytes += each.down->prepared_bytes(each.count, layer_.stripes[stripe].size);
    }
    char* prepared = layer_.space.prepared.reserve(bytes);
    layer_.space.each(layer_.batch.inner_at.size(), bytes / 2, [&](int index) {
      const int stripe = index / layer_.batch.groups.size();
      const Group& each = layer_.batch.groups[index % layer_.batch.groups.size()];
      each.down->prepare(&layer_.batch.rows[stripe * layer_.batch.tokens.size() + each.start], each.count,
                         layer_.stripes[stripe].size, prepared + layer_.batch.inner_at[index]);
    });
  }

  const Method* method(const MatrixInfo& matrix, int tokens) const {
    return &matrix.shape.kernels->choose(tokens, {layer_.info.half != 0, layer_.space.int8_activations});
  }

  ExpertLayer layer_;
  FusedTasks fused_{layer_};
  MatrixTasks by_matrix_{layer_};
  Trials& trials_;
};

}  // namespace lsg
