// Ways of working that never change a result. Which is fastest depends on the CPU, so trial.hpp times them.
#pragma once
#include <cstdint>

namespace lsg {

struct Choices {
  // What a kernel prefetches. GGUF's kernels always go by halves, and into the usual cache.
  enum Order : int32_t {
    halves,    // the next product, through both of its halves at once
    in_order,  // just the next rows
    unaided,   // nothing, which leaves the work to the core's own prefetcher
  };
  // Where prefetched weights go. They are read once, so going past the outer caches leaves those to SGLang.
  enum Cache : int32_t { second_level, past_outer_levels, first_level };
  // How the experts' work is cut into tasks.
  enum Tasks : int32_t {
    fused,             // A task has the same rows of gate and up, or of every expert's down, and combines them.
    fused_short_down,  // The same, but a large team's tasks in down have half as many rows.
    // A task has rows of one matrix, and the caller combines the results. So a worker reads long stretches of memory,
    // and the core's prefetcher seldom runs past a stretch's end.
    by_matrix,
  };

  int32_t order = halves;
#ifdef LSG_AMD
  int32_t cache = past_outer_levels;
#else
  int32_t cache = second_level;
#endif
  int32_t tasks = fused;
  int32_t fetch_while_waiting = 1;  // whether a worker between two jobs prefetches its share of the second

  // Where a trial begins, and what calls that are not timed use. Zen 5 reads 16-bit weights fastest in order.
  static Choices usual([[maybe_unused]] bool has_16_bit_weights) {
#if defined(LSG_AMD) && defined(__AVX512F__)
    if (has_16_bit_weights) return {in_order};
#endif
    return {};
  }
};

}  // namespace lsg
