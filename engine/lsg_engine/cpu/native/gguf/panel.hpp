// For many tokens: two bands are decoded into L1 a chunk at a time, and all tokens are multiplied by them there.
//
// Weights and activations are 16-bit integers, with a scale for each span of columns. A span is a group. But where a
// group's scale is a whole multiple, it goes into the integers, and a span has many groups.
#pragma once
#include <type_traits>

#include "bands.hpp"
#include "integers.hpp"

namespace lsg {

template <typename Type>
class BandPanel {
  static constexpr int kLargestWeight = kLargestSize<Type> * std::max(1, Type::kLargestScale);
  // Larger weights have shorter spans, or activations would lose bits to keep the sums within 32.
  static constexpr int kSpanCols = !Type::kLargestScale ? Type::kGroupCols : kLargestWeight < 2048 ? 256 : 128;
  static constexpr int kSpans = kChunkCols / kSpanCols, kGroupCols = Type::kGroupCols;
  static constexpr int kOffsets = Type::kHasOffsets ? kChunkCols / kGroupCols : 1, kMostTokens = kLanes / 2;

  struct Step {
    uint32_t pairs[kChunkCols / 2];
    float scales[kSpans], sums[kOffsets];
  };
  struct Panel {
    Bits pairs[kChunkCols / 2][2];
    Floats scales[kSpans][2], offsets[kOffsets][2];
  };

 public:
  static int64_t prepared_bytes(int tokens, int cols) {
    return round_up(tokens * round_up(cols, kChunkCols) / kChunkCols * sizeof(Step), 64);
  }

  // The steps lie chunk by chunk, and within a chunk token by token.
  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    for (int token = 0; token < tokens; ++token)
      for (int col = 0; col < cols; col += kSpanCols)
        quantize(rows[token] + col, reinterpret_cast<Step*>(prepared)[col / kChunkCols * tokens + token],
                 col % kChunkCols);
  }

  static void multiply(const Product& product) {
    Panel& panel = *reinterpret_cast<Panel*>(product.scratch);
    const Bands bands(product, product.scratch + sizeof panel);
    Cursor ahead = bands.ahead(product);
    const Step* x = reinterpret_cast<const Step*>(product.activations);
    std::memset(product.out, 0, product.tokens * kMaxRows * sizeof(float));
    for (int col = 0; col < product.matrix.cols; col += kChunkCols, x += product.tokens) {
      const int width = std::min(kChunkCols, product.matrix.cols - col);
      for (int first = 0; first < bands.count; first += 2) {
        for (int side = 0; side < 2; ++side)
          for (int done = 0; done < width; done += kBlockCols)
            decode(Block(bands.each[std::min(first + side, bands.count - 1)], (col + done) / kBlockCols, ahead), panel,
                   done, side);
        // The passes are of equal size, since one with few tokens would wait for its own sums.
        for (int passes = (product.tokens + kMostTokens - 1) / kMostTokens, token = 0; passes; --passes) {
          const int tokens = (product.tokens - token) / passes;
          add<kMostTokens>(panel, width / kSpanCols, x + token, tokens,
                           product.out + token * kMaxRows + first * kLanes);
          token += tokens;
        }
      }
    }
  }

 private:
  static LSG_INLINE void quantize(const float* from, Step& step, int first) {
    float most = largest_size<kSpanCols>(from);
    if constexpr (int64_t{kSpanCols} * kLargestWeight * INT16_MAX > INT32_MAX) {
      // No sum overflows while the integers' sizes add up to kRoom. It allows for their rounding.
      constexpr float kRoom = INT32_MAX / kLargestWeight - kSpanCols;
      __m256 sizes = {};
      for (int col = 0; col < kSpanCols; col += 8) sizes += __m256(sizes_of(from + col));
      most = std::max(most, sum_of(sizes) * (INT16_MAX / kRoom));
    }
    const float scale = step.scales[first / kSpanCols] = most * (1.f / INT16_MAX), gain = INT16_MAX / most;
    for (int group = 0; group < kSpanCols; group += kGroupCols) {
      __m256i sums = {};
      LSG_EACH(i, kGroupCols / 16) {
        const int col = group + 16 * i;
        const __m256i paired = even_and_odd_pairs(rounded_shorts(from + col, gain, sums));
        std::memcpy(step.pairs + (first + col) / 2, &paired, sizeof paired);
      }
      if constexpr (Type::kHasOffsets)
        step.sums[(first + group) / kGroupCols] = sum_of(_mm256_cvtepi32_ps(sums)) * scale;
    }
  }

  static LSG_INLINE void decode(const Block& block, Panel& panel, int first, int side) {
    Type::decode(block, [&](int col, const auto& levels, const auto& scale, Floats offset = Floats{}) LSG_LAMBDA {
      col += first;
      Bits factors[2] = {LSG_SIMD(set1_epi16)(1), LSG_SIMD(set1_epi16)(256)};  // choose the even or the odd columns
      if constexpr (std::is_same_v<decltype(scale), const Multiple&>) {
        LSG_EACH(odd, 2) factors[odd] = Bits(byte_in(scale.bytes, scale.index, 0x00FF00FFu << 8 * odd));
        panel.scales[col / kSpanCols][side] = scale.factor;
      } else {
        panel.scales[col / kSpanCols][side] = scale;
      }
      const Bits zero = LSG_SIMD(maddubs_epi16)(each_lane(each_byte(Type::kZero)), factors[0]);
      LSG_EACH(i, kGroupCols / 4)
        LSG_EACH(odd, 2) {
          const Bits raised = LSG_SIMD(maddubs_epi16)(Bits(levels[i]), factors[odd]);
          panel.pairs[col / 2 + 2 * i + odd][side] = Type::kZero ? LSG_SIMD(sub_epi16)(raised, zero) : raised;
        }
      if constexpr (Type::kHasOffsets) panel.offsets[col / kGroupCols][side] = offset;
    });
  }

  template <int kTokens>
  static void add(const Panel& panel, int spans, const Step* x, int tokens, float* out) {
    if constexpr (kTokens > 1)
      if (tokens < kTokens) return add<kTokens - 1>(panel, spans, x, tokens, out);
    for (int span = 0; span < spans; ++span) {
      Bits sums[kTokens][2] = {};
#pragma GCC unroll 2
      for (int i = span * kSpanCols / 2; i < (span + 1) * kSpanCols / 2; ++i) {
        const Bits weights[2] = {in_order(panel.pairs[i][0]), in_order(panel.pairs[i][1])};
        LSG_EACH(t, kTokens)
          LSG_EACH(side, 2) sums[t][side] = add_shorts(sums[t][side], weights[side], each_lane(x[t].pairs[i]));
      }
      Floats totals[kTokens][2];
      LSG_EACH(t, kTokens)
        LSG_EACH(side, 2)
          totals[t][side] = fma(to_floats(Words(sums[t][side])) * panel.scales[span][side], splat(x[t].scales[span]),
                                load(out + t * kMaxRows + side * kLanes));
      if constexpr (Type::kHasOffsets)
        for (int group = span * kSpanCols / kGroupCols; group < (span + 1) * kSpanCols / kGroupCols; ++group)
          LSG_EACH(t, kTokens)
            LSG_EACH(side, 2)
              totals[t][side] = fma(panel.offsets[group][side], splat(x[t].sums[group]), totals[t][side]);
      LSG_EACH(t, kTokens)
        LSG_EACH(side, 2) store(out + t * kMaxRows + side * kLanes, totals[t][side]);
    }
  }
};

}  // namespace lsg
