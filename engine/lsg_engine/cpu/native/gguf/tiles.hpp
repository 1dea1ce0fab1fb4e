// For many tokens on AMX. A band's decoded pairs of columns are just the lines of a tile, so nothing is transposed.
#pragma once
#include "bands.hpp"
#include "cpu/native/amx.hpp"

namespace lsg {

#ifdef __AMX_BF16__
template <typename Type>
struct BandTiles {
  static int64_t prepared_bytes(int tokens, int cols) { return round_up(tokens, 16) * cols * 2; }

  // A line of activations is 32 columns of one token.
  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    Bits* line = reinterpret_cast<Bits*>(prepared);
    for (int first = 0; first < tokens; first += 16)
      for (int col = 0; col < cols; col += 32)
        for (int token = first; token < first + 16; ++token)
          *line++ = token < tokens ? to_bf16(rows[token] + col) : Bits{};
  }

  // A chunk of the weights is decoded into L1 once, for all tokens.
  static void multiply(const Product& product) {
    const int cols = product.matrix.cols;
    const Bands bands(product, product.scratch + kMostBands * kBandBytes);
    Cursor ahead = bands.ahead(product);
    configure_tiles();
    for (int col = 0; col < cols; col += kTileCols) {
      const int width = std::min(kTileCols, cols - col);
      for (int band = 0; band < bands.count; ++band)
        for (int done = 0; done < width; done += kBlockCols)
          decode(Block(bands.each[band], (col + done) / kBlockCols, ahead),
                 reinterpret_cast<Bits*>(product.scratch + band * kBandBytes) + done / 2);
      for (int token = 0; token < product.tokens; token += 32)
        token + 16 < product.tokens ? pass<true>(product, token, col, width) : pass<false>(product, token, col, width);
    }
  }

 private:
  static constexpr int kTileCols = 512, kBandBytes = kTileCols / 32 * kTileBytes, kOutApart = kMaxRows * sizeof(float);

  static LSG_INLINE void decode(const Block& block, Bits* lines) {
    Type::decode(block, [&](int col, const auto& levels, Floats scale, Floats offset = Floats{}) LSG_LAMBDA {
      const Floats lowest = fma(scale, splat(-Type::kZero), offset);
      LSG_EACH(i, Type::kGroupCols / 4) {
        // Adding half of BF16's last place rounds the upper 16 bits.
        auto rounded = [&](int byte) LSG_LAMBDA {
          return Bits(Words(fma(to_floats(byte_of(levels[i], byte)), scale, lowest)) + 0x8000);
        };
        LSG_EACH(pair, 2)
          lines[col / 2 + 2 * i + pair] = _mm512_mask_shuffle_epi8(rounded(2 * pair + 1), 0x3333333333333333,
                                                                   rounded(2 * pair), Bits(lane_starts() + 0x0302));
      }
    });
  }

  template <bool kTwoTiles>
  static void pass(const Product& product, int token, int col, int width) {
    const int64_t tile_of_tokens = prepared_bytes(16, product.matrix.cols);
    const char *x = product.activations + token / 16 * tile_of_tokens + col / 32 * kTileBytes,
               *weights = product.scratch;
    float *out = product.out + token * kMaxRows, *more_out = out + 16 * kMaxRows;
    asm volatile("" : : : "memory");  // GCC does not know that tile loads read memory
    if (col == 0) {
      _tile_zero(0);
      _tile_zero(1);
      _tile_zero(2);
      _tile_zero(3);
    } else {
      _tile_loadd(0, out, kOutApart);
      _tile_loadd(1, out + 16, kOutApart);
      if constexpr (kTwoTiles) {
        _tile_loadd(2, more_out, kOutApart);
        _tile_loadd(3, more_out + 16, kOutApart);
      }
    }
    for (int done = 0; done < width; done += 32, x += kTileBytes, weights += kTileBytes) {
      _tile_stream_loadd(4, x, 64);
      _tile_loadd(6, weights, 64);
      _tile_dpbf16ps(0, 4, 6);
      _tile_loadd(7, weights + kBandBytes, 64);
      _tile_dpbf16ps(1, 4, 7);
      if constexpr (kTwoTiles) {
        _tile_stream_loadd(5, x + tile_of_tokens, 64);
        _tile_dpbf16ps(2, 5, 6);
        _tile_dpbf16ps(3, 5, 7);
      }
    }
    _tile_stored(0, out, kOutApart);
    _tile_stored(1, out + 16, kOutApart);
    if constexpr (kTwoTiles) {
      _tile_stored(2, more_out, kOutApart);
      _tile_stored(3, more_out + 16, kOutApart);
    }
    asm volatile("" : : : "memory");
  }
};
#endif

}  // namespace lsg
