// What a GGUF type's cpu.hpp builds on. It defines `Type`, whose `decode(block, use)` calls, for each group of the
// block's columns in any order,
//
//   use(col, levels, scale)  or, with kHasOffsets,  use(col, levels, scale, offset)
//
// `levels` are kGroupCols unsigned bytes up to kLargest, and a weight is (level - kZero) * scale + offset.
#pragma once
#include <type_traits>

#include "panel.hpp"
#include "stream.hpp"
#include "tiles.hpp"

namespace lsg {

template <typename Type>
struct GgufType {
  static constexpr int kGroupCols = 32, kZero = 0;
  static constexpr bool kHasOffsets = false;

  static const Method& choose(int tokens, Precision precision) {
#ifdef __AMX_BF16__
    if (!precision.half && tokens > kMostTokensOffTiles) return method_of<BandTiles<Type>>;
#endif
    // Without VNNI, the byte products of larger levels must be widened so often that they gain nothing.
    if constexpr (kHasVnni || Type::kLargest < 64) {
      if (precision.int8)
        return tokens == 1 ? method_of<OneToken<Type, ByteProducts<Type, 1>>>
                           : method_of<ManyTokens<Type, ByteProducts<Type, 1>>>;
      return exact<ByteProducts<Type, 2>>(tokens);
    } else {
      return exact<ShortProducts<Type>>(tokens);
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

  template <typename Products>
  static const Method& exact(int tokens) {
    if (tokens == 1) return method_of<OneToken<Type, Products>>;
    if constexpr (kLanes == 16)  // A task for few tokens may be a single band, and a panel has two.
      if (tokens <= 4) return method_of<ManyTokens<Type, Products>>;
    return method_of<BandPanel<Type>>;
  }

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
