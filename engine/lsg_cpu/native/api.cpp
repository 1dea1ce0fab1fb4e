// The layers' C interface. It is built with the flags of the experts' library, whose Workspace it borrows.
#include "attention.hpp"
#include "elementwise.hpp"
#include "replay.hpp"
#include "router.hpp"

using namespace lsg;

#pragma GCC visibility push(default)
// Each function returns 0, or else lsg_workers_error has the cause. `*_apart` is the distance between an input's rows.
// The outputs' rows are adjacent.
extern "C" {

int lsg_norm(Workspace* space, const Norm* norm, const uint16_t* weight, const uint16_t* x, const uint16_t* residual,
             int rows, uint16_t* out, uint16_t* sum) {
  return space->guarded([&] {
    space->each(rows, int64_t{rows} * norm->cols, [&](int64_t row) {
      const int64_t at = row * norm->cols;
      norm->row(weight, x + at, residual ? residual + at : nullptr, out + at, residual ? sum + at : nullptr);
    });
  });
}

int lsg_rotate(Workspace* space, const Rotary* rotary, const int64_t* positions, int tokens, const uint16_t* q,
               int64_t q_apart, int q_cols, const uint16_t* k, int64_t k_apart, int k_cols, uint16_t* q_out,
               uint16_t* k_out) {
  return space->guarded([&] {
    if (std::any_of(positions, positions + tokens, [&](uint64_t each) { return each >= uint64_t(rotary->positions); }))
      throw std::out_of_range("a position lies outside the rotary embedding's table");
    space->each(tokens, int64_t{tokens} * (q_cols + k_cols), [&](int64_t token) {
      rotary->token(positions[token], q + token * q_apart, q_out + token * q_cols, q_cols / rotary->head_size);
      rotary->token(positions[token], k + token * k_apart, k_out + token * k_cols, k_cols / rotary->head_size);
    });
  });
}

int lsg_silu_and_multiply(Workspace* space, int half, const uint16_t* x, int rows, int cols, uint16_t* out) {
  return space->guarded([&] {
    space->each(rows, int64_t{rows} * cols,
                [&](int64_t row) { silu_and_multiply({half != 0}, x + 2 * row * cols, cols, out + row * cols); });
  });
}

int lsg_route(Workspace* space, const Router* router, const float* logits, const float* bias, int tokens, int32_t* ids,
              float* weights) {
  return space->guarded([&] {
    space->each(tokens, int64_t{tokens} * router->experts * router->top_k, [&](int64_t token) {
      router->token(logits + token * router->experts, bias, ids + token * router->top_k,
                    weights + token * router->top_k);
    });
  });
}

// Without `k`, the batch's keys and values are in the cache already.
int lsg_attend(Workspace* space, const Cache* cache, const Sequences* batch, const uint16_t* q, int64_t q_apart,
               const uint16_t* k, int64_t k_apart, const uint16_t* v, int64_t v_apart, uint16_t* out) {
  return space->guarded([&] {
    Attention attention(*space, *cache, *batch, {q, q_apart}, out);
    if (k) attention.remember({k, k_apart}, {v, v_apart});
    attention.attend();
  });
}

int lsg_arithmetic(const Arithmetic* arithmetic, const char* x, const char* y, char* out) {
  return arithmetic->run(x, y, out), 0;
}

// `words` has one Call after another. The first call that fails is the last.
int lsg_call_each(const int64_t* words, int count) {
  for (const Call *call = reinterpret_cast<const Call*>(words), *end = call + count; call < end; ++call)
    if (const int status = call->run()) return status;
  return 0;
}
}
#pragma GCC visibility pop
