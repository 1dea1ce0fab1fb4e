// For few tokens and 4-bit codes: integer dot products, which take half the instructions of float ones.
//
// Activations become 16-bit integers with a scale for each 8, which is finer than the BF16 that they came as.
// A format gives levels(), the 16 codes as small integers, kFactor, which makes values of those, kScaleBytes,
// and load_scales(), which widens 2 * kLanes scales. Its blocks are a power of two wide, or the whole row.
#pragma once
#include "matrix.hpp"

namespace lsg {

struct IntegerRows {
  static constexpr int kStep = 8 * kLanes;

  // A 16-bit lane of codes holds four weights; `values[m]` has the activations of the m-th of each lane.
  struct Step {
    Bits values[4];
    Floats scale;
  };

  static int steps(int cols) { return (cols + kStep - 1) / kStep; }
  static int64_t prepared_bytes(int tokens, int cols) { return int64_t{tokens} * steps(cols) * sizeof(Step); }

  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    Step* step = reinterpret_cast<Step*>(prepared);
    const Bits eighths = LSG_SIMD(slli_epi32)(lane_numbers(), 3);
    for (int token = 0; token < tokens; ++token) {
      for (int col = 0; col < cols; col += kStep, ++step) {
        Floats x[8], largest = splat(1e-30f), poison = {};
        LSG_EACH(i, 8) {
          x[i] = gather(rows[token] + col + i, eighths);
          largest = at_least(largest, at_least(x[i], -x[i]));
          poison = fma(x[i], Floats{}, poison);  // NaN unless all are finite, which no integer would pass on
        }
        const Floats gain = splat(32767) / largest;
        LSG_EACH(m, 4)
          step->values[m] = (LSG_SIMD(cvtps_epi32)(x[m] * gain) & LSG_SIMD(set1_epi32)(0xffff)) |
                            LSG_SIMD(slli_epi32)(LSG_SIMD(cvtps_epi32)(x[m + 4] * gain), 16);
        step->scale = fma(largest, splat(1.f / 32767), poison);
      }
    }
  }
};

// Gives out[m] the level of the m-th code in each 16-bit lane, times 256.
#ifdef __AVX512VNNI__
struct Levels {
  explicit Levels(__m128i levels) : table(_mm512_slli_epi16(_mm512_cvtepi8_epi16(_mm256_broadcastsi128_si256(levels)), 8)) {}

  // The permutation reads five bits, so the table is there twice and nothing needs masking.
  LSG_INLINE void look_up(Bits codes, Bits (&out)[4]) const {
    LSG_EACH(m, 4) out[m] = _mm512_permutexvar_epi16(m ? _mm512_srli_epi16(codes, 4 * m) : codes, table);
  }

  Bits table;
};

LSG_INLINE Bits add_products(Bits sums, Bits a, Bits b) { return _mm512_dpwssd_epi32(sums, a, b); }
#else
struct Levels {
  explicit Levels(__m128i levels) : table(repeat_16_bytes(levels)) {}

  LSG_INLINE void look_up(Bits codes, Bits (&out)[4]) const {
    const Bits nibble = LSG_SIMD(set1_epi8)(15), high_byte = LSG_SIMD(set1_epi16)(-256);
    const Bits even = LSG_SIMD(shuffle_epi8)(table, codes & nibble);
    const Bits odd = LSG_SIMD(shuffle_epi8)(table, LSG_SIMD(srli_epi16)(codes, 4) & nibble);
    out[0] = LSG_SIMD(slli_epi16)(even, 8), out[1] = LSG_SIMD(slli_epi16)(odd, 8);
    out[2] = even & high_byte, out[3] = odd & high_byte;
  }

  Bits table;
};

LSG_INLINE Bits add_products(Bits sums, Bits a, Bits b) { return LSG_SIMD(add_epi32)(sums, LSG_SIMD(madd_epi16)(a, b)); }
#endif

template <typename Format>
struct NibbleStream : IntegerRows {
  static void multiply(const Product& product) {
    const Matrix& matrix = product.matrix;
    const int64_t scale_bytes = int64_t{matrix.scales_a_row} * Format::kScaleBytes;
    // All at once: a load that spans two fresh stores would have to wait for them.
    widen_scales(matrix, matrix.scales + product.first * scale_bytes, product.count * matrix.scales_a_row, product.scratch);
    const char* later = product.next.scales;
    for (int r = 0; r < product.count; r += kRowGroup) {
      for (const char* end = later + kRowGroup * scale_bytes; later < end;) prefetch<64>(later);
      for_tokens<NibbleStream, kLanes / 4>(product, r);
    }
  }

  template <int kTokens>
  static void group(const Product& product, int r, int token) {
    const Matrix& matrix = product.matrix;
    const int apart = steps(matrix.cols), shift = block_shift(matrix);
    const Step* x = reinterpret_cast<const Step*>(product.activations) + token * apart;
    const Levels levels(Format::levels());
    const Bits block_of_lane = LSG_SIMD(srli_epi32)(LSG_SIMD(slli_epi32)(lane_numbers(), 3), shift);
    const char* ahead = product.ahead(r);
    const char* rows[kRowGroup];
    const float* scales[kRowGroup];
    LSG_EACH(i, kRowGroup) {
      rows[i] = matrix.row(product.row_index(r + i));
      scales[i] = reinterpret_cast<const float*>(product.scratch) + (product.row_index(r + i) - product.first) * matrix.scales_a_row;
    }
    Floats sums[kTokens][kRowGroup] = {};
    int col = 0;
    auto add = [&](int i, Bits codes) __attribute__((always_inline)) {
      Bits weights[4];
      levels.look_up(codes, weights);
      const Floats scale = permute(load_half(scales[i] + (col >> shift)), block_of_lane);
      LSG_EACH(t, kTokens) {
        const Step& step = x[t * apart];
        Bits dot = LSG_SIMD(madd_epi16)(weights[0], step.values[0]);
        LSG_EACH(m, 3) dot = add_products(dot, weights[m + 1], step.values[m + 1]);
        sums[t][i] = fma(LSG_SIMD(cvtepi32_ps)(dot) * step.scale, scale, sums[t][i]);
      }
    };
    for (; col + kStep <= matrix.cols; col += kStep, ++x) {
      prefetch<kRowGroup * kStep / 2>(ahead);
      LSG_EACH(i, kRowGroup) add(i, load_bits(rows[i] + col / 2));
    }
    if (col < matrix.cols) {
      prefetch<kRowGroup * kStep / 2>(ahead);
      LSG_EACH(i, kRowGroup) add(i, load_first_words(rows[i] + col / 2, (matrix.cols - col) / 8));
    }
    store_sums(sums, product.out + token * kMaxRows + r, Format::kFactor / 256);
  }

  // Columns [col, col + count) of a row as floats, and zeros up to a multiple of 32. `col` is a multiple of 32.
  static void decode(const Matrix& matrix, int row, int col, int count, float* out, char* scratch) {
    const int shift = block_shift(matrix), first = col >> shift, last = (col + count - 1) >> shift;
    const char* from = matrix.scales + (int64_t{row} * matrix.scales_a_row + first) * Format::kScaleBytes;
    const float* scales = widen_scales(matrix, from, last - first + 1, scratch);
    const char* codes = matrix.row(row) + col / 2;
    for (int done = 0; done < count; done += 16) {
      const __m128i packed = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(codes + done / 2));
      __m128i levels = _mm_shuffle_epi8(Format::levels(), _mm_unpacklo_epi8(packed, _mm_srli_epi16(packed, 4)) & _mm_set1_epi8(15));
      const Floats scale = splat(scales[((col + done) >> shift) - first] * Format::kFactor);
      for (int lane = 0; lane < 16; lane += kLanes, levels = _mm_srli_si128(levels, 8))
        store(out + done + lane, LSG_SIMD(cvtepi32_ps)(LSG_SIMD(cvtepi8_epi32)(levels)) * scale);
    }
    if (count % 32) std::memset(out + count, 0, 16 * sizeof(float));
  }

 private:
  static int block_shift(const Matrix& matrix) {
    return matrix.block_cols >= matrix.cols ? 30 : __builtin_ctz(matrix.block_cols);
  }

  static const float* widen_scales(const Matrix& matrix, const char* from, int count, char* scratch) {
    float* out = reinterpret_cast<float*>(scratch);
    constexpr int kBytes = 2 * kLanes * Format::kScaleBytes;
    auto put = [&](const char* scales) __attribute__((always_inline)) {
      Floats first, second;
      Format::load_scales(matrix, scales, first, second);
      store(out, first), store(out + kLanes, second);
      out += 2 * kLanes;
    };
    for (; count >= 2 * kLanes; count -= 2 * kLanes, from += kBytes) put(from);
    if (count) put(Padded<kBytes>(from, count * Format::kScaleBytes).bytes);
    store(out, Floats{});  // a row's last step may look past its scales, and must find numbers there
    return reinterpret_cast<float*>(scratch);
  }
};

// E2M1, doubled to make integers.
LSG_INLINE __m128i e2m1_levels() { return _mm_setr_epi8(0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12); }

}  // namespace lsg
