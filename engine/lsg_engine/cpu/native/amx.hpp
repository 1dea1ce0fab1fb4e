// For many tokens on AMX: rows are decoded to BF16 tiles, and multiplied by tiles of 16 tokens.
#pragma once
#include "prefetch.hpp"

namespace lsg {

#ifdef __AMX_BF16__
// A tile is 16 lines of 64 bytes. For tokens, a line holds one pair of columns of each of the 16.
struct TileRows {
  static constexpr int kTile = 1024;

  static int64_t prepared_bytes(int tokens, int cols) { return round_up(tokens, 16) * round_up(cols, 32) * 2; }

  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    for (int token = 0; token < tokens; token += 16) {
      for (int col = 0; col < cols; col += 32, prepared += kTile) {
        Bits lines[16];
        for (int t = 0; t < 16; ++t) lines[t] = token + t < tokens ? to_bf16(rows[token + t] + col) : Bits{};
        transpose(lines);
        std::memcpy(prepared, lines, kTile);
      }
    }
  }

  // Of 16 x 16 words. Interleaving the two halves rotates the index's bits by one, so four rounds swap them.
  static LSG_INLINE void transpose(Bits (&lines)[16]) {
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
};

template <typename Stream, bool kIsBf16 = false>
struct TilePanel : TileRows {
  static void multiply(const Product& product) {
    const int steps = round_up(product.matrix.cols, 32) / 32;
    char* panel = product.scratch + (16 << 10);
    fill(product, panel, steps);
    configure();
    const char *ahead = product.next.codes, *end = ahead + product.count * product.matrix.row_bytes;
    for (int token = 0; token < product.tokens; token += 32) {
      const char* x = product.activations + int64_t{token} / 16 * steps * kTile;
      const bool two = token + 16 < product.tokens;
      _tile_zero(0);
      _tile_zero(1);
      _tile_zero(2);
      _tile_zero(3);
      for (int step = 0; step < steps; ++step) {
        if (ahead < end) prefetch<512>(ahead);
        _tile_loadd(4, panel + step * 2 * kTile, 64);
        _tile_loadd(6, x + step * kTile, 64);
        _tile_dpbf16ps(0, 4, 6);
        _tile_loadd(5, panel + (step * 2 + 1) * kTile, 64);
        _tile_dpbf16ps(1, 5, 6);
        if (!two) continue;
        _tile_loadd(7, x + (steps + step) * kTile, 64);
        _tile_dpbf16ps(2, 4, 7);
        _tile_dpbf16ps(3, 5, 7);
      }
      Bits sums[4][16];
      _tile_stored(0, sums[0], 64);
      _tile_stored(1, sums[1], 64);
      _tile_stored(2, sums[2], 64);
      _tile_stored(3, sums[3], 64);
      asm volatile("" : : "r"(sums) : "memory");
      for (int tile = 0; tile < (two ? 4 : 2); ++tile) {
        transpose(sums[tile]);
        const int first = token + tile / 2 * 16;
        for (int t = 0; t < std::min(16, product.tokens - first); ++t)
          _mm512_storeu_si512(product.out + (first + t) * kMaxRows + tile % 2 * 16, sums[tile][t]);
      }
    }
  }

 private:
  // Rows past `count` keep what the scratch held: they touch only their own results, which nobody reads.
  static void fill(const Product& product, char* panel, int steps) {
    const Matrix& matrix = product.matrix;
    constexpr int kWidth = 512;
    float* floats = reinterpret_cast<float*>(product.scratch);
    for (int r = 0; r < product.count; ++r) {
      const char* codes = matrix.row(product.first + r);
      const char* ahead = rows_ahead(product, r);
      char* line = panel + r * 64;
      for (int col = 0; col < matrix.cols; col += kWidth) {
        const int width = std::min(kWidth, matrix.cols - col);
        const bool as_stored = kIsBf16 && width % 32 == 0;
        for (int64_t byte = 0; byte < matrix.row_bytes * width / matrix.cols; byte += 64) prefetch<64>(ahead);
        if (!as_stored) Stream::decode(matrix, product.first + r, col, width, floats, product.scratch + (4 << 10));
        for (int k = 0; k < width; k += 32, line += 2 * kTile)
          _mm512_storeu_si512(line, as_stored ? load_bits(codes + 2 * (col + k)) : to_bf16(floats + k));
      }
    }
    asm volatile("" : : : "memory");  // GCC does not know that tile loads read memory
  }

  // Each time, since torch may use tiles on the same thread.
  static void configure() {
    struct alignas(64) Config {
      uint8_t palette = 1, start = 0, reserved[14] = {};
      uint16_t bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
      uint8_t lines[16] = {16, 16, 16, 16, 16, 16, 16, 16};
    };
    static const Config config;
    asm volatile("ldtilecfg %0" : : "m"(config));
  }
};
#endif

}  // namespace lsg
