// A plain BF16 matrix product on the same workers, for a server that has no GPU for its other layers.
#pragma once
#include "workspace.hpp"

namespace lsg {

inline uint16_t round_to_bf16(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline void dense(Workspace& space, Chooser choose, const Matrix& matrix, const char* x, int all_tokens,
                  uint16_t* out) {
  constexpr int kTokens = 96;  // as many as stay in L2 while the rows pass by
  for (int64_t done = 0; done < all_tokens; done += kTokens) {
    const int tokens = std::min<int>(kTokens, all_tokens - done);
    const Method& method = choose(tokens, false);
    const float* inputs = space.widen(x + 2 * done * matrix.cols, tokens, matrix.cols, false);
    const float* rows[kTokens];
    for (int token = 0; token < tokens; ++token) rows[token] = inputs + token * round_up(matrix.cols, kColumnPad);
    char* prepared = space.prepared.reserve(method.prepared_bytes(tokens, matrix.cols));
    method.prepare(rows, tokens, matrix.cols, prepared);
    space.reserve_private(tokens, matrix.cols);
    space.team.run({(matrix.rows + kMaxRows - 1) / kMaxRows}, [&](int worker, int, int index) {
      const int first = index * kMaxRows, count = std::min(kMaxRows, matrix.rows - first);
      Workspace::Private& own = space.of_worker[worker];
      float* results = own.first.get<float>();
      method.multiply(
          {matrix, first, count, prepared, tokens, results, matrix.place(first + count), own.scratch.get()});
      for (int token = 0; token < tokens; ++token)
        for (int r = 0; r < count; ++r)
          out[(done + token) * matrix.rows + first + r] = round_to_bf16(results[token * kMaxRows + r]);
    });
  }
}

}  // namespace lsg
