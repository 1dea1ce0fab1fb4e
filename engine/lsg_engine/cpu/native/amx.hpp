// For many tokens on AMX: weights are decoded into BF16 tiles, and multiplied by tiles of 16 tokens.
//
// A tile is 16 lines of 64 bytes. A line of weights is 32 columns of one row. A line of tokens holds one pair of
// columns of each of the 16 tokens. A format's `Lines` gives:
//
//   line(codes, scales, col)  the 32 weights from `col` of the row with those codes and scales, in any fixed order
//   arrange(values)           32 activations, put into that same order
#pragma once
#include "prefetch.hpp"

namespace lsg {

#ifdef __AMX_BF16__
constexpr int kTileBytes = 1024;

// Called for every product, since torch may reconfigure the tiles on the same thread.
inline void configure_tiles() {
  struct alignas(64) Config {
    uint8_t palette = 1, start = 0, reserved[14] = {};
    uint16_t bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
    uint8_t lines[16] = {16, 16, 16, 16, 16, 16, 16, 16};
  };
  static const Config config;
  asm volatile("ldtilecfg %0" : : "m"(config));
}

// For 16 x 16 words. Interleaving the two halves rotates the index's bits by one, so four rounds transpose.
LSG_INLINE void transpose(Bits (&lines)[16]) {
  const Bits low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  const Bits high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
  LSG_EACH(round, 4) {
    Bits next[16];
    LSG_EACH(i, 8) {
      next[2 * i] = _mm512_permutex2var_epi32(lines[i], low, lines[i + 8]);
      next[2 * i + 1] = _mm512_permutex2var_epi32(lines[i], high, lines[i + 8]);
    }
    LSG_EACH(i, 8) lines[i] = next[i], lines[i + 8] = next[i + 8];
  }
}

// Each 32 tokens make one pass over the product's rows, which decodes them again: that costs less than keeping them in
// L2 would. A pass goes in chunks of 128 columns. The vector units decode the next chunk into L1 while the tile unit
// multiplies this one.
template <typename Stream>
class TilePanel {
  using Lines = typename Stream::Lines;

 public:
  static int64_t prepared_bytes(int tokens, int cols) { return round_up(tokens, 16) * round_up(cols, 32) * 2; }

  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    for (int token = 0; token < tokens; token += 16) {
      for (int col = 0; col < cols; col += 32, prepared += kTileBytes) {
        Bits lines[16];
        for (int t = 0; t < 16; ++t)
          lines[t] = token + t < tokens ? Lines::arrange(to_bf16(rows[token + t] + col)) : Bits{};
        transpose(lines);
        std::memcpy(prepared, lines, kTileBytes);
      }
    }
  }

  static void multiply(const Product& product) {
    TilePanel panel(product);
    configure_tiles();
    for (int token = 0; token < product.tokens; token += 32)
      token + 16 < product.tokens ? panel.pass<true>(token) : panel.pass<false>(token);
  }

 private:
  static constexpr int kChunkSteps = 4, kStepBytes = 2 * kTileBytes, kChunkBytes = kChunkSteps * kStepBytes;
  static constexpr int kRowsAStep = kMaxRows / kChunkSteps;

  explicit TilePanel(const Product& product)
      : product_(product),
        lines_(product.matrix),
        steps_(round_up(product.matrix.cols, 32) / 32),
        ahead_(product, steps_ * round_up(product.tokens, 32) / 32) {
    const Matrix& matrix = product.matrix;
    for (int r = 0; r < kMaxRows; ++r) {
      const int row = product.row_index(r);
      rows_[r] = {matrix.row(row), matrix.scales ? matrix.scales_of(row) : nullptr};
    }
  }

  template <bool kTwoTiles>
  void pass(int token) {
    const char* x = product_.activations + int64_t{token} / 16 * steps_ * kTileBytes;
    const char* more_x = x + steps_ * kTileBytes;
    _tile_zero(0);
    _tile_zero(1);
    _tile_zero(2);
    _tile_zero(3);
    for (int r = 0; r < kMaxRows; r += kRowsAStep) decode(0, r);
    for (int step = 0; step < steps_; ++step, x += kTileBytes, more_x += kTileBytes) {
      const int chunk = step / kChunkSteps, within = step % kChunkSteps;
      decode(chunk + 1, within * kRowsAStep);
      ahead_.advance();
      asm volatile("" : : : "memory");  // GCC does not know that tile loads read memory
      const char* weights = buffer(chunk) + within * kStepBytes;
      _tile_loadd(4, weights, 64);
      _tile_stream_loadd(6, x, 64);
      _tile_dpbf16ps(0, 4, 6);
      _tile_loadd(5, weights + kTileBytes, 64);
      _tile_dpbf16ps(1, 5, 6);
      if constexpr (kTwoTiles) {
        _tile_stream_loadd(7, more_x, 64);
        _tile_dpbf16ps(2, 4, 7);
        _tile_dpbf16ps(3, 5, 7);
      }
      asm volatile("" : : : "memory");
    }
    Bits sums[4][16];
    _tile_stored(0, sums[0], 64);
    _tile_stored(1, sums[1], 64);
    if constexpr (kTwoTiles) {
      _tile_stored(2, sums[2], 64);
      _tile_stored(3, sums[3], 64);
    }
    asm volatile("" : : "r"(sums) : "memory");
    for (int tile = 0; tile < (kTwoTiles ? 4 : 2); ++tile) {
      transpose(sums[tile]);
      const int first = token + tile / 2 * 16;
      for (int t = 0; t < std::min(16, product_.tokens - first); ++t)
        _mm512_storeu_si512(product_.out + (first + t) * kMaxRows + tile % 2 * 16, sums[tile][t]);
    }
  }

  char* buffer(int chunk) const { return product_.scratch + chunk % 2 * kChunkBytes; }

  // Decodes kRowsAStep rows of a chunk, from row `first` on.
  LSG_INLINE void decode(int chunk, int first) const {
    const int col = chunk * kChunkSteps * 32;
    char* to = buffer(chunk) + first * 64;
    if (col + kChunkSteps * 32 > product_.matrix.cols) return decode_edge(col, first, to);
    const Lines lines = lines_;
    for (int r = first; r < first + kRowsAStep; ++r, to += 64) {
      const Place row = rows_[r];
      Bits decoded[kChunkSteps];
      // With wide blocks, a chunk's lines share one scale. Moving the pointer to the codes instead of `col` lets the
      // compiler see that, and decode the scale once for all of them.
      if (has_wide_blocks_) {
        LSG_EACH(i, kChunkSteps) decoded[i] = lines.line(row.codes + i * line_bytes_, row.scales, col);
      } else {
        LSG_EACH(i, kChunkSteps) decoded[i] = lines.line(row.codes, row.scales, col + 32 * i);
      }
      LSG_EACH(i, kChunkSteps) _mm512_store_si512(to + i * kStepBytes, decoded[i]);
    }
  }

  void decode_edge(int col, int first, char* to) const {
    const Matrix& matrix = product_.matrix;
    const auto last_line = [&](int r) {
      float* floats = reinterpret_cast<float*>(product_.scratch + 2 * kChunkBytes);
      Stream::decode(matrix, product_.row_index(r), col, matrix.cols - col, floats, buffer(1) + kChunkBytes + 1024);
      return Lines::arrange(to_bf16(floats));
    };
    for (; col < matrix.cols; col += 32, to += kStepBytes)
      for (int r = first; r < first + kRowsAStep; ++r)
        _mm512_store_si512(to + (r - first) * 64,
                           col + 32 > matrix.cols ? last_line(r) : lines_.line(rows_[r].codes, rows_[r].scales, col));
  }

  const Product& product_;
  const Lines lines_;
  const int steps_;
  const bool has_wide_blocks_ = product_.matrix.block_cols >= kChunkSteps * 32;
  const int64_t line_bytes_ = 32 * product_.matrix.row_bytes / product_.matrix.cols;
  EvenLookahead ahead_;
  Place rows_[kMaxRows];
};
#endif

}  // namespace lsg
