// For few tokens, and types whose scales are whole multiples of a block's factor. A block is summed in integers, and
// floats come in once at its end.
#pragma once
#include "bands.hpp"
#include "integers.hpp"

namespace lsg {

// One token's activations for one block. Each is a signed byte, plus another that counts in kFine parts.
template <typename Type, int kBytes>
struct BlockStep {
  static constexpr int kFine = 254;  // so that no byte is -128, which would halve some types' runs
  static constexpr int kGroupWords = Type::kGroupCols / 4, kWords = kBlockCols / 4;
  // The products of this many words add up in 16 bits.
  static constexpr int kFitting = INT16_MAX / (kLargestSize<Type> * 127 * (kHasVnni ? 4 : 2));
  // VNNI's sums have 32 bits, so with short runs it is faster to scale a whole group's sum as a float.
  static constexpr bool kInFloats = kHasVnni && kFitting < 4;
  static constexpr int kRun = kInFloats || kFitting >= kGroupWords ? kGroupWords : kFitting >= 4 ? 4 : 2;
  static_assert(kInFloats || kRun <= kFitting);

  uint32_t words[kBytes][kWords];
  uint32_t starts[kBytes][Type::kZero ? kWords / kRun : 1];     // of the runs' sums, to take kZero off every level
  uint32_t sums[Type::kHasOffsets ? kWords / kGroupWords : 1];  // of each group: the low 8 bits, and the others
  float scale;

  LSG_INLINE void quantize(const float* from) {
    const float most = largest_size<kBlockCols>(from);
    scale = most * (kBytes == 2 ? 1.f / (127 * kFine) : 1.f / 127);
    for (int first = 0; first < kWords; first += 8) {
      __m256i whole[kBytes][4], totals = {};
      LSG_EACH(i, 4) {
        const __m256 value = _mm256_loadu_ps(from + 4 * first + 8 * i) * (127 / most);
        whole[0][i] = _mm256_cvtps_epi32(value);
        if constexpr (kBytes == 2) whole[1][i] = _mm256_cvtps_epi32((value - _mm256_cvtepi32_ps(whole[0][i])) * kFine);
      }
      LSG_EACH(part, kBytes) {
        const __m256i bytes = packed(whole[part]), pairs = _mm256_maddubs_epi16(_mm256_set1_epi8(1), bytes);
        std::memcpy(words[part] + first, &bytes, sizeof bytes);
        if constexpr (Type::kZero != 0) {
          const __m256i runs = summed<kRun>(pairs), zero = _mm256_set1_epi16(-Type::kZero);
          const __v8su start = __v8su(kHasVnni ? _mm256_madd_epi16(runs, zero) : _mm256_mullo_epi16(runs, zero));
          LSG_EACH(run, 8 / kRun) starts[part][first / kRun + run] = start[run * kRun];
        }
        const __m256i weight = _mm256_set1_epi16(part + 1 < kBytes ? kFine : 1);
        totals = _mm256_add_epi32(totals, _mm256_madd_epi16(summed<kGroupWords>(pairs), weight));
      }
      if constexpr (Type::kHasOffsets)
        LSG_EACH(group, 8 / kGroupWords) {
          const uint32_t total = __v8su(totals)[group * kGroupWords];
          sums[first / kGroupWords + group] = (total & 255) | total >> 8 << 16;
        }
    }
  }

 private:
  static LSG_INLINE __m256i packed(const __m256i (&whole)[4]) {
    const __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32(whole[0], whole[1]), _mm256_packs_epi32(whole[2], whole[3]));
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  }

  // Each word becomes the sum of its run of kCount words. The words' halves stay apart.
  template <int kCount>
  static LSG_INLINE __m256i summed(__m256i pairs) {
    pairs = _mm256_add_epi16(pairs, _mm256_shuffle_epi32(pairs, 0xB1));
    if (kCount > 2) pairs = _mm256_add_epi16(pairs, _mm256_shuffle_epi32(pairs, 0x4E));
    return kCount > 4 ? _mm256_add_epi16(pairs, _mm256_permute4x64_epi64(pairs, 0x4E)) : pairs;
  }
};

// One token's sums over one block of a band.
template <typename Type, int kBytes>
class BlockSums {
  using Step = BlockStep<Type, kBytes>;

 public:
  LSG_INLINE void add(const Step& x, int col, const Bytes<Type::kGroupCols>& levels, const Multiple& scale,
                      const Multiple& offset) {
    constexpr int kRun = Step::kRun, kRuns = Step::kGroupWords / kRun;
    Bits sums[kRuns][kBytes];
    LSG_EACH(i, kRun)
      LSG_EACH(run, kRuns)
        LSG_EACH(part, kBytes) {
          const int first = col / 4 + run * kRun;
          Bits& own = sums[run][part];
          if (!i) own = Type::kZero ? each_lane(x.starts[part][first / kRun]) : Bits{};
          own = add_word(own, levels[run * kRun + i], x.words[part][first + i], !Type::kZero && !i);
        }
    LSG_EACH(run, kRuns)
      LSG_EACH(part, kBytes)
        parts_[part] = Step::kInFloats
                           ? Bits(fma(to_floats(Words(sums[run][part])), whole(scale), Floats(parts_[part])))
                           : add_shorts(parts_[part], sums[run][part], as_shorts(scale));
    if constexpr (Type::kHasOffsets) {
      const Bits once_and_256_times = Bits(byte_in(offset.bytes, offset.index, 0xFF0000FF));
      offsets_ = add_shorts(offsets_, once_and_256_times, each_lane(x.sums[col / Type::kGroupCols]));
    }
  }

  LSG_INLINE Floats total(Floats scale_factor, Floats offset_factor) const {
    auto part = [&](int i) LSG_LAMBDA { return Step::kInFloats ? Floats(parts_[i]) : to_floats(Words(parts_[i])); };
    const Floats scaled = (kBytes == 2 ? fma(part(0), splat(Step::kFine), part(kBytes - 1)) : part(0)) * scale_factor;
    return Type::kHasOffsets ? fma(to_floats(Words(offsets_)), offset_factor, scaled) : scaled;
  }

 private:
  static LSG_INLINE Bits add_word(Bits sums, Words levels, const uint32_t& x, [[maybe_unused]] bool from_zero) {
#ifdef __AVX512VNNI__
    return add_bytes(sums, levels, x);
#else
    const Bits pairs = LSG_SIMD(maddubs_epi16)(Bits(levels), each_lane(x));
    return in_order(from_zero ? pairs : LSG_SIMD(add_epi16)(sums, pairs));
#endif
  }

  static LSG_INLINE Floats whole(const Multiple& scale) {
    return Type::kHasNegativeScales ? scale.whole() : to_floats(byte_of(scale.bytes, scale.index));
  }

  // A run's sum lies in a lane's low half with VNNI, and otherwise in both halves.
  static LSG_INLINE Bits as_shorts(const Multiple& scale) {
    constexpr uint32_t kLowBytes = kHasVnni ? 0x000000FF : 0x00FF00FF;
    if constexpr (!Type::kHasNegativeScales) return Bits(byte_in(scale.bytes, scale.index, kLowBytes));
    return LSG_SIMD(srai_epi16)(Bits(byte_in(scale.bytes, scale.index, kLowBytes << 8)), 8);
  }

  Bits parts_[kBytes] = {}, offsets_ = {};
};

template <typename Type, int kBytes>
struct WholeBlocks {
  using Step = BlockStep<Type, kBytes>;

  static int64_t prepared_bytes(int tokens, int cols) {
    return round_up(int64_t{tokens} * cols / kBlockCols * sizeof(Step), 64);
  }

  static void prepare(const float* const* rows, int tokens, int cols, char* prepared) {
    Step* step = reinterpret_cast<Step*>(prepared);
    for (int token = 0; token < tokens; ++token)
      for (int col = 0; col < cols; col += kBlockCols) step++->quantize(rows[token] + col);
  }

  static void multiply(const Product& product) {
    const Bands bands(product, product.scratch);
    int token = 0;
    if constexpr (kLanes == 16 && kBytes == 2)
      for (; token + 2 <= product.tokens; token += 2) pass<2>(product, bands, token);
    for (; token < product.tokens; ++token) pass<1>(product, bands, token);
  }

 private:
  template <int kTokens>
  static void pass(const Product& product, const Bands& bands, int token) {
    const int blocks = product.matrix.scales_a_row;
    Cursor ahead = bands.ahead(product);
    for (int index = 0; index < bands.count; ++index) {
      const Band band = bands.each[index];
      const Step* x = reinterpret_cast<const Step*>(product.activations) + token * blocks;
      Floats totals[kTokens] = {};
      for (int block = 0; block < blocks; ++block, ++x) {
        BlockSums<Type, kBytes> sums[kTokens];
        Floats scale_factor, offset_factor;
        Type::decode(Block(band, block, ahead), [&](int col, const auto& levels, const Multiple& scale,
                                                    const Multiple& offset = Multiple{}) LSG_LAMBDA {
          LSG_EACH(t, kTokens) sums[t].add(x[t * blocks], col, levels, scale, offset);
          scale_factor = scale.factor, offset_factor = offset.factor;
        });
        LSG_EACH(t, kTokens)
          totals[t] = fma(sums[t].total(scale_factor, offset_factor), splat(x[t * blocks].scale), totals[t]);
      }
      LSG_EACH(t, kTokens) store(product.out + (token + t) * kMaxRows + index * kLanes, totals[t]);
    }
  }
};

}  // namespace lsg
