// What a GGUF type's cpu.hpp builds on. It defines `Type`, whose `decode(block, use)` calls, for each group of the
// block's columns in any order,
//
//   use(col, levels, scale)  or, with kHasOffsets,  use(col, levels, scale, offset)
//
// `levels` are kGroupCols unsigned bytes up to kLargest, and a weight is (level - kZero) * scale + offset. The scale
// and the offset are Floats, or each a Multiple if the type states kLargestScale, the largest size of a multiple.
#pragma once
#include <type_traits>

#include "multiples.hpp"
#include "panel.hpp"
#include "stream.hpp"
#include "tiles.hpp"

namespace lsg {

template <typename Type>
struct GgufType {
  static constexpr int kGroupCols = 32, kZero = 0, kLargestScale = 0;
  static constexpr bool kHasOffsets = false, kHasNegativeScales = false;

  static const Method& choose(int tokens, Precision precision) {
#ifdef __AMX_BF16__
    if (!precision.half && tokens > kMostTokensOffTiles) return method_of<BandTiles<Type>>;
#endif
    // Without VNNI, the byte products of larger levels must be widened so often that they gain nothing.
    constexpr bool kInBytes = kHasVnni || Type::kLargest < 64;
    constexpr bool kInBlocks = Type::kLargestScale && (kHasVnni || Type::kLargest < 128);
    if constexpr (kInBytes)
      if (precision.int8) {
        if (tokens > 1) return method_of<ManyTokens<Type, ByteProducts<Type, 1>>>;
        return method_of<std::conditional_t<kInBlocks, WholeBlocks<Type, 1>, OneToken<Type, ByteProducts<Type, 1>>>>;
      }
    if (tokens > kMostStreamed) return method_of<BandPanel<Type>>;
    if constexpr (kInBlocks) {
      return method_of<WholeBlocks<Type, 2>>;
    } else {
      using Products = std::conditional_t<kInBytes, ByteProducts<Type, 2>, ShortProducts<Type>>;
      if constexpr (kMostStreamed > 1)
        if (tokens > 1) return method_of<ManyTokens<Type, Products>>;
      return method_of<OneToken<Type, Products>>;
    }
  }

  static void decode_rows(const Matrix& matrix, const int64_t* ids, int count, float* out, char* scratch) {
    for (int first = 0; first < count; first += kLanes) {
      const int rows = std::min(kLanes, count - first);
      const Band band = BandMaker(matrix, scratch).of([&](int lane) { return ids[first + std::min(lane, rows - 1)]; });
      Cursor nowhere{band.codes, 0};
      for (int block = 0; block < matrix.scales_a_row; ++block)
        Type::decode(Block(band, block, nowhere),
                     [&](int col, const auto& levels, Floats scale, Floats offset = Floats{}) {
                       put(levels.words, scale, offset, rows,
                           out + int64_t{first} * matrix.cols + block * kBlockCols + col, matrix.cols);
                     });
    }
  }

 private:
  static constexpr int kMostTokensOffTiles = 8;
  // A task for up to four tokens may have 16 rows. With AVX-512 that is a single band, and a panel has two.
  static constexpr int kMostStreamed = kLanes == 16 ? 4 : 1;

  // Each product is exact or the only rounding, so these floats are the `gguf` package's, bit for bit.
  static __attribute__((noinline)) void put(const Words* levels, Floats scale, Floats offset, int rows, float* out,
                                            int64_t apart) {
    for (int col = 0; col < Type::kGroupCols; ++col) {
      const Floats level = to_floats(byte_of(levels[col / 4], col % 4) - Type::kZero);
      const Floats values = Type::kHasOffsets ? fma(level, scale, offset) : level * scale;
      for (int r = 0; r < rows; ++r) out[r * apart + col] = values[r];
    }
  }
};

}  // namespace lsg
