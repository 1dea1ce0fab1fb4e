// For many tokens: two bands are decoded into L1 a chunk at a time, and all tokens are multiplied by them there.
#pragma once
#include "arithmetic.hpp"
#include "bands.hpp"

namespace lsg {

template <typename Type>
class BandPanel {
  using Products = ShortProducts<Type>;
  using Step = typename Products::Step;
  static constexpr int kCols = Type::kGroupCols, kGroups = kChunkCols / kCols;

 public:
  static int64_t prepared_bytes(int tokens, int cols) {
    return round_up(tokens * round_up(cols, kChunkCols) / kCols * sizeof(Step), 64);
  }

  // The steps lie chunk by chunk, and within a chunk token by token.
  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    for (int token = 0; token < tokens; ++token)
      for (int col = 0; col < cols; col += kCols) {
        Step* own = reinterpret_cast<Step*>(prepared) + (col / kChunkCols * tokens + token) * kGroups;
        Products::prepare(rows[token] + col, own[col / kCols % kGroups]);
      }
  }

  static void multiply(const Product& product) {
    auto* panel = reinterpret_cast<Group(*)[2]>(product.scratch);
    const Bands bands(product, reinterpret_cast<char*>(panel + kGroups));
    Cursor ahead = bands.ahead(product);
    const Step* x = reinterpret_cast<const Step*>(product.activations);
    std::memset(product.out, 0, product.tokens * kMaxRows * sizeof(float));
    for (int col = 0; col < product.matrix.cols; col += kChunkCols, x += product.tokens * kGroups) {
      const int width = std::min(kChunkCols, product.matrix.cols - col);
      for (int first = 0; first < bands.count; first += 2) {
        for (int side = 0; side < 2; ++side)
          for (int done = 0; done < width; done += kBlockCols)
            decode(Block(bands.each[std::min(first + side, bands.count - 1)], (col + done) / kBlockCols, ahead),
                   panel + done / kCols, side);
        add<kLanes / 2>(panel, width / kCols, x, product.tokens, product.out + first * kLanes);
      }
    }
  }

 private:
  struct Group {
    Products levels;
    Floats scale, offset;
  };

  static LSG_INLINE void decode(const Block& block, Group (*to)[2], int side) {
    Type::decode(block, [&](int col, const auto& levels, Floats scale, Floats offset = Floats{}) LSG_LAMBDA {
      Group& group = to[col / kCols][side];
      group.levels.set(levels), group.scale = scale;
      if constexpr (Type::kHasOffsets) group.offset = offset;
    });
  }

  template <int kTokens>
  static void add(const Group (*panel)[2], int groups, const Step* x, int tokens, float* out) {
    for (; tokens >= kTokens; tokens -= kTokens, x += kTokens * kGroups, out += kTokens * kMaxRows)
      for (int group = 0; group < groups; ++group) {
        const Group* both = panel[group];
        const Step* own = x + group;
        Bits sums[kTokens][2];
        LSG_EACH(t, kTokens) sums[t][0] = sums[t][1] = own[t * kGroups].first_sums();
#pragma GCC unroll 16
        for (int i = 0; i < Products::kWords; ++i) {
          const Bits weights[2] = {in_order(both[0].levels.pairs[i]), in_order(both[1].levels.pairs[i])};
          LSG_EACH(t, kTokens)
            LSG_EACH(side, 2) sums[t][side] = Products::add(sums[t][side], weights[side], own[t * kGroups].word(i));
        }
        LSG_EACH(side, 2) {
          const Floats scale = both[side].scale, offset = both[side].offset;
          LSG_EACH(t, kTokens) {
            float* to = out + t * kMaxRows + side * kLanes;
            store(to, own[t * kGroups].added(load(to), sums[t][side], scale, offset));
          }
        }
      }
    if constexpr (kTokens > 1) add<kTokens / 2>(panel, groups, x, tokens, out);
  }
};

}  // namespace lsg
