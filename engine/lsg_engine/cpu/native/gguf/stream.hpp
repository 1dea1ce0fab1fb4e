// Decodes each group of weights into registers, and multiplies the tokens by it there.
#pragma once
#include "arithmetic.hpp"
#include "bands.hpp"

namespace lsg {

// Tokens go in batches that stay in L1 while the bands pass by. A batch's steps lie group by group.
template <typename Type, typename Products>
struct Steps {
  using Step = typename Products::Step;
  static constexpr int kBatch = 32, kCols = Type::kGroupCols;

  static int64_t prepared_bytes(int tokens, int cols) {
    return round_up(int64_t{tokens} * cols / kCols * sizeof(Step), 64);
  }

  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    Step* step = reinterpret_cast<Step*>(prepared);
    for (int first = 0; first < tokens; first += kBatch)
      for (int col = 0; col < cols; col += kCols)
        for (int token = first; token < std::min(tokens, first + kBatch); ++token)
          Products::prepare(rows[token] + col, *step++);
  }
};

template <typename Type, typename Products>
struct OneToken : Steps<Type, Products> {
  using Step = typename Products::Step;

  static void multiply(const Product& product) {
    const Bands bands(product, product.scratch);
    Cursor ahead = bands.ahead(product);
    for (int index = 0; index < bands.count; ++index) {
      const Band band = bands.each[index];
      const Step* x = reinterpret_cast<const Step*>(product.activations);
      Floats totals = {}, offsets = {}, last_scale = {};
      Bits last_sums = {};
      // A group's sums are scaled during the next group. Waiting for them would fill the core's scheduler.
      auto add = [&](int col, const auto& levels, Floats scale, Floats offset = Floats{}) LSG_LAMBDA {
        const Step& own = x[col / Type::kGroupCols];
        Bits sums = Products(levels).times(own);
        asm volatile("" : "+v"(sums), "+v"(last_sums));
        totals = fma(to_floats(Words(last_sums)), last_scale, totals);
        last_sums = sums, last_scale = scale * own.scale;
        if constexpr (Type::kHasOffsets) offsets = fma(offset, splat(own.sum), offsets);
      };
      for (int block = 0; block < product.matrix.scales_a_row; ++block, x += kBlockCols / Type::kGroupCols)
        Type::decode(Block(band, block, ahead), add);
      store(product.out + index * kLanes, fma(to_floats(Words(last_sums)), last_scale, totals) + offsets);
    }
  }
};

template <typename Type, typename Products>
struct ManyTokens : Steps<Type, Products> {
  using Step = typename Products::Step;
  static constexpr int kBatch = ManyTokens::Steps::kBatch, kChunkBlocks = kChunkCols / kBlockCols;

  static void multiply(const Product& product) {
    const Bands bands(product, product.scratch);
    const int blocks = product.matrix.scales_a_row;
    std::memset(product.out, 0, product.tokens * kMaxRows * sizeof(float));
    for (int first = 0; first < product.tokens; first += kBatch) {
      const int tokens = std::min(kBatch, product.tokens - first);
      const Step* batch =
          reinterpret_cast<const Step*>(product.activations) + int64_t{first} * product.matrix.cols / Type::kGroupCols;
      Cursor ahead = bands.ahead(product);
      for (int chunk = 0; chunk < blocks; chunk += kChunkBlocks)
        for (int band = 0; band < bands.count; ++band)
          for (int block = chunk; block < std::min(blocks, chunk + kChunkBlocks); ++block)
            add(Block(bands.each[band], block, ahead), batch + block * (kBlockCols / Type::kGroupCols) * tokens, tokens,
                product.out + first * kMaxRows + band * kLanes);
    }
  }

 private:
  static LSG_INLINE void add(const Block& block, const Step* x, int tokens, float* out) {
    Type::decode(block, [&](int col, const auto& levels, Floats scale, Floats offset = Floats{}) LSG_LAMBDA {
      const Products products(levels);
      const Step *own = x + col / Type::kGroupCols * tokens, *end = own + tokens;
      float* to = out;
      do {
        store(to, own->added(load(to), products.times(*own), scale, offset));
      } while (to += kMaxRows, ++own != end);
    });
  }
};

}  // namespace lsg
