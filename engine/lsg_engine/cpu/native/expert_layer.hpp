// Where one layer's experts lie, and what the tasks of the call under way need to know.
#pragma once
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

// The matrix that an expert reads first.
inline const MatrixInfo& first_of(const StripeInfo& stripe) { return stripe.gate.codes < 0 ? stripe.up : stripe.gate; }

inline int tasks(int rows, int rows_each) { return (rows + rows_each - 1) / rows_each; }

struct ExpertLayer {
  ExpertLayer(Workspace& space, const ExpertsInfo& info)
      : space(space), batch(space.batch), info(info), stripes(info.stripes, info.stripes + info.stripe_count) {}

  const char* record_of(const Batch::Group& group, int stripe) const {
    if (where) return where->records[stripe * info.experts + group.expert];
    return stripes[stripe].base + group.expert * stripes[stripe].record_bytes;
  }

  // A pair's row of the values between up and down.
  float* inner(int stripe, int pair) const {
    return space.inner.get<float>() + (stripe * batch.tokens.size() + pair) * inner_apart;
  }

  void wish_for(const Matrix& matrix, int first, int rows, int64_t most_bytes, Wishes& wishes) const {
    rows = std::min<int64_t>({rows, matrix.rows - first, most_bytes / matrix.row_bytes});
    if (rows <= 0 || !choices.fetch_while_waiting) return;
    if (matrix.scales) wishes.add(matrix.scales_of(first), matrix.scales_of(first + rows) - matrix.scales_of(first));
    wishes.add(matrix.row(first), rows * matrix.row_bytes);
  }

  Workspace& space;
  Batch& batch;
  const ExpertsInfo info;
  const std::vector<StripeInfo> stripes;
  // The rest is set for each call.
  const Whereabouts* where = nullptr;
  Choices choices;
  int task_rows = kMaxRows;  // in gate and up
  int64_t inner_apart = 0;
};

}  // namespace lsg
