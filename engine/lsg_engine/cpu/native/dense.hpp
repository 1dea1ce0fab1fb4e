// A plain matrix product on the same workers, for a server that has no GPU for its other layers.
#pragma once
#include "workspace.hpp"

namespace lsg {

struct DenseInfo {
  const char *codes, *scales;
  float global_scale;
  int32_t rows, cols, bits, block_rows, block_cols, half_scales, scale_bytes, half;
};

class Dense {
 public:
  Dense(Workspace& space, Chooser choose, const DenseInfo& info)
      : space_(space),
        choose_(choose),
        matrix_{info.codes,
                info.scales,
                int64_t{info.cols} * info.bits / 8,
                info.rows,
                info.cols,
                info.block_rows,
                info.block_cols,
                info.half_scales != 0,
                info.scale_bytes},
        global_scale_(info.global_scale),
        half_(info.half),
        tasks_{(info.rows + kMaxRows - 1) / kMaxRows} {}

  Workspace& space() { return space_; }

  void forward(const char* x, int tokens, uint16_t* out) {
    for (int64_t done = 0; done < tokens; done += kTokens)
      piece(x + 2 * done * matrix_.cols, std::min<int>(kTokens, tokens - done), out + done * matrix_.rows);
  }

 private:
  static constexpr int kTokens = 96;  // as many as stay in L2 while the rows pass by

  void piece(const char* x, int tokens, uint16_t* out) {
    const Method& method = choose_(tokens, {half_, space_.int8_activations});
    const float* inputs = space_.widen(x, tokens, matrix_.cols, half_);
    const float* rows[kTokens];
    for (int token = 0; token < tokens; ++token) rows[token] = inputs + token * round_up(matrix_.cols, kColumnPad);
    char* prepared = space_.prepared.reserve(method.prepared_bytes(tokens, matrix_.cols));
    method.prepare(rows, tokens, matrix_.cols, prepared);
    space_.reserve_private(tokens, matrix_.cols);
    space_.team.run(tasks_, [&](int worker, int, int index) {
      const int first = index * kMaxRows, count = std::min(kMaxRows, matrix_.rows - first);
      Workspace::Private& own = space_.of_worker[worker];
      float* results = own.first.get<float>();
      method.multiply(
          {matrix_, first, count, prepared, tokens, results, matrix_.place(first + count), own.scratch.get()});
      for (int64_t token = 0; token < tokens; ++token)
        for (int r = 0; r < count; r += kLanes)
          store_16_bits(out + token * matrix_.rows + first + r, load(results + token * kMaxRows + r) * global_scale_,
                        half_, count - r);
    });
  }

  Workspace& space_;
  const Chooser choose_;
  const Matrix matrix_;
  const float global_scale_;
  const bool half_;
  const std::vector<int> tasks_;
};

}  // namespace lsg
