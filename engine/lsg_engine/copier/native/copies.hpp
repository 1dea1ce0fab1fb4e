// Ways to copy a matrix out of a checkpoint, whichever way it lies there.
#pragma once
#include <algorithm>
#include <cstdint>
#include <cstring>

namespace lsg {

// Strides are in bytes, and an element is `width` bytes wide.
struct Copy {
  char* to;
  int64_t to_row, to_col;
  const char* from;
  int64_t from_row, from_col;
  int64_t rows, cols, width;
  int64_t awq;  // each element holds one column of eight rows, and becomes half a byte of each
};

// In tiles, so that a transposed source is read in whole cache lines too.
template <int kWidth>
void copy_elements(const Copy copy) {
  constexpr int64_t kTile = 64 / kWidth;
  for (int64_t top = 0; top < copy.rows; top += kTile) {
    for (int64_t left = 0; left < copy.cols; left += kTile) {
      const int64_t rows = std::min(kTile, copy.rows - top), cols = std::min(kTile, copy.cols - left);
      char tile[kTile][kTile][kWidth];
      for (int64_t col = 0; col < cols; ++col) {
        const char* from = copy.from + top * copy.from_row + (left + col) * copy.from_col;
        __builtin_prefetch(from + kTile * copy.from_col);
        for (int64_t row = 0; row < rows; ++row) std::memcpy(tile[row][col], from + row * copy.from_row, kWidth);
      }
      for (int64_t row = 0; row < rows; ++row) {
        char* to = copy.to + (top + row) * copy.to_row + left * copy.to_col;
        if (copy.to_col == kWidth && cols == kTile)
          std::memcpy(to, tile[row], sizeof tile[row]);
        else
          for (int64_t col = 0; col < cols; ++col) std::memcpy(to + col * copy.to_col, tile[row][col], kWidth);
      }
    }
  }
}

// Eight words of eight nibbles are a square. Swapping its blocks of 4, 2 and 1 nibbles across the diagonal transposes
// it. Each of a vector's lanes holds a square of its own.
inline void copy_awq(const Copy copy) {
  using Words = uint32_t __attribute__((vector_size(32)));
  constexpr int kRowOfNibble[8] = {0, 2, 4, 6, 1, 3, 5, 7};
  constexpr int64_t kLanes = 8, kSquares = 16;
  for (int64_t top = 0; top < copy.rows; top += kLanes) {
    const int64_t lanes = std::min(kLanes, copy.rows - top);
    for (int64_t left = 0; left < copy.cols; left += 8 * kSquares) {
      const int64_t squares = std::min(kSquares, (copy.cols - left) / 8);
      Words tile[kSquares][8] = {};
      for (int64_t square = 0; square < squares; ++square) {
        Words(&words)[8] = tile[square];
        for (int col = 0; col < 8; ++col) {
          const char* from = copy.from + top * copy.from_row + (left + 8 * square + col) * copy.from_col;
          if (lanes == kLanes && copy.from_row == 4)
            std::memcpy(words + col, from, sizeof(Words));
          else
            for (int lane = 0; lane < lanes; ++lane)
              std::memcpy(reinterpret_cast<char*>(words + col) + 4 * lane, from + lane * copy.from_row, 4);
        }
#pragma GCC unroll 3
        for (int step = 4; step; step /= 2) {
          const uint32_t mask = step == 4 ? 0x0000FFFF : step == 2 ? 0x00FF00FF : 0x0F0F0F0F;
#pragma GCC unroll 8
          for (int i = 0; i < 8; ++i) {
            if (i & step) continue;
            const Words differing = (words[i] >> 4 * step ^ words[i + step]) & mask;
            words[i] ^= differing << 4 * step, words[i + step] ^= differing;
          }
        }
      }
      for (int lane = 0; lane < lanes; ++lane) {
        for (int nibble = 0; nibble < 8; ++nibble) {
          auto* to = reinterpret_cast<uint32_t*>(copy.to + (8 * (top + lane) + kRowOfNibble[nibble]) * copy.to_row);
          for (int64_t square = 0; square < squares; ++square) to[left / 8 + square] = tile[square][nibble][lane];
        }
      }
    }
  }
}

inline void perform(const Copy& copy) {
  const int64_t row_bytes = copy.cols * copy.width;
  if (copy.awq) return copy_awq(copy);
  if (copy.from_col != copy.width || copy.to_col != copy.width)
    return copy.width == 1 ? copy_elements<1>(copy) : copy.width == 2 ? copy_elements<2>(copy) : copy_elements<4>(copy);
  if (copy.from_row == row_bytes && copy.to_row == row_bytes)
    return void(std::memcpy(copy.to, copy.from, copy.rows * row_bytes));
  for (int64_t row = 0; row < copy.rows; ++row)
    std::memcpy(copy.to + row * copy.to_row, copy.from + row * copy.from_row, row_bytes);
}

}  // namespace lsg
