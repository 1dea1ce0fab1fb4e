// The CPU experts' C interface. It is compiled once for each instruction set.
#include <map>

#include "dense.hpp"
#include "experts.hpp"
#include "formats/asymmetric_int4/cpu.hpp"
#include "formats/bf16/cpu.hpp"
#include "formats/fp16/cpu.hpp"
#include "formats/fp8/cpu.hpp"
#include "formats/int4/cpu.hpp"
#include "formats/mxfp4/cpu.hpp"
#include "formats/nvfp4/cpu.hpp"

using namespace lsg;

namespace {

const std::map<std::string, Chooser> kFormats = {
    {"bf16", Bf16::choose},
    {"fp16", Fp16::choose},
    {"fp8", Fp8::choose},
    {"mxfp4", Mxfp4::choose},
    {"nvfp4", Nvfp4::choose},
    {"int4", Int4::choose},
    {"asymmetric_int4", AsymmetricInt4::choose},
};

template <typename Work>
int guarded(Workspace& space, const Work& work) {
  std::lock_guard lock(space.mutex);
  try {
    return work(), 0;
  } catch (const std::exception& error) {
    return space.error = error.what(), 1;
  }
}

}  // namespace

#pragma GCC visibility push(default)
// An int is 0, or else lsg_workers_error has the cause.
extern "C" {

Workspace* lsg_workers_create(const Seat* seats, int count, int power_saving, double patience) {
  return new Workspace(seats, count, power_saving, patience);
}
void lsg_workers_destroy(Workspace* space) { delete space; }
int lsg_workers_unpinned(Workspace* space) { return space->team.unpinned(); }
const char* lsg_workers_error(Workspace* space) { return space->error.c_str(); }

Experts* lsg_experts_create(Workspace* space, const char* format, const ExpertsInfo* info) {
  return kFormats.count(format) ? new Experts(*space, kFormats.at(format), *info) : nullptr;
}
void lsg_experts_destroy(Experts* experts) { delete experts; }

int lsg_experts_forward(Experts* experts, const char* x, const int32_t* ids, const float* weights, int tokens,
                        int top_k, float* out) {
  return guarded(experts->space(), [&] { experts->forward(x, ids, weights, tokens, top_k, out); });
}

int lsg_dense(Workspace* space, const char* weight, int rows, int cols, const char* x, int tokens, uint16_t* out) {
  const Matrix matrix{weight, nullptr, int64_t{2} * cols, rows, cols, rows, cols, false};
  return guarded(*space, [&] { dense(*space, Bf16::choose, matrix, x, tokens, out); });
}
}
#pragma GCC visibility pop
