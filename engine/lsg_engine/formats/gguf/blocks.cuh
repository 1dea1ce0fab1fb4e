// What GGUF's types share on the GPU. gpu/native/decoding.cuh says what a type has to provide.
//
// Each weight is computed in float32, as the `gguf` package computes it, and then rounded once.
#pragma once
#include "gpu/native/decoding.cuh"

namespace lsg {

constexpr int kBlockCols = LSG_BLOCK_COLS, kCodeBytes = LSG_CODE_BYTES, kScaleBytes = LSG_SCALE_BYTES;

// One block, in both planes. For each field in the type's __init__.py there is a macro, such as LSG_qs, which makes
// `block.LSG_qs` the field's address.
struct Source {
  const char *codes, *scales;

  LSG_DEVICE Source(const char* codes, const char* scales) : codes(codes), scales(scales) {}
  LSG_DEVICE Source(const Place& place)
      : codes(place.in(place.parts.codes, place.width / kBlockCols * kCodeBytes, place.col / kBlockCols * kCodeBytes)),
        scales(place.in(place.parts.scales, place.width / kBlockCols * kScaleBytes,
                        place.col / kBlockCols * kScaleBytes)) {}

  LSG_DEVICE Source after(uint32_t blocks) const {
    return {codes + uint64_t{blocks} * kCodeBytes, scales + uint64_t{blocks} * kScaleBytes};
  }
};

template <int kCount>
struct Words {
  uint32_t each[kCount];

  LSG_DEVICE operator const uint32_t*() const { return each; }
};

template <int kCount>
LSG_DEVICE Words<kCount> load_words(const char* from) {
  Words<kCount> words;
  load_early(from, words.each);
  return words;
}

// Which of a step's four pieces this lane has.
LSG_DEVICE uint32_t quarter() { return threadIdx.x % 4; }

LSG_DEVICE uint32_t bits_of(uint32_t word, int first, int count) { return word >> first & ((1u << count) - 1); }
LSG_DEVICE uint32_t byte_of(const uint32_t* words, int index) {
  return pick_bytes(words[index / 4], 0, 0x4440 + index % 4);
}

// The same `count` bits of each byte, from bit `first` on, moved to bit `to`.
LSG_DEVICE uint32_t in_each_byte(uint32_t word, int first, int count, int to = 0) {
  return (first > to ? word >> (first - to) : word << (to - first)) & 0x01010101u * ((1u << count) - 1) << to;
}

// The FP16 number in a word's low half.
LSG_DEVICE float fp16(uint32_t bits) { return widen<true>(bits); }

// An FP16 factor times (byte `index` - centre), exactly. Set into the low bits of 2^15, a byte adds itself.
LSG_DEVICE float times_byte(float factor, uint32_t bytes, int index, int centre = 0) {
  return fmaf(__uint_as_float(pick_bytes(bytes, 0x47000000, 0x7404 + 0x10 * index)), factor,
              -(0x1p15f + centre) * factor);
}

// Makes scale * code + offset of codes that are a byte each.
//
// A code's bits, taken as a float32, are the code times 2^-149, so it needs no conversion. The scale can make up for
// that only as far as kShrink, which FP16 has no room for: there each code takes one more multiplication.
class Affine {
 public:
  static constexpr float kUndo = kHalf ? 1 : 1 / kShrink;

  LSG_DEVICE Affine(float scale, float offset) : scale_(scale), offset_(offset / kUndo) {}

  // For scale * (code - centre).
  LSG_DEVICE static Affine centred(float scale, int centre) {
    Affine made(scale, 0);
    made.offset_ = scale * (-centre / kUndo);
    return made;
  }

  // Bytes `first` and `second` of `codes`, which are `times` too large.
  LSG_DEVICE uint32_t pair(uint32_t codes, int first, int second, int times = 1) const {
    // The two ways to take a byte run on different units of the GPU.
    const uint32_t low = byte_of(&codes, first), high = __dp4a(codes, 1u << 8 * second, 0u);
    return pack<kHalf>(weight(low, times), weight(high, times));
  }

  LSG_DEVICE void bytes(uint32_t first, uint32_t second, uint32_t (&out)[4], int times = 1) const {
    LSG_UNROLLED(i, 4) out[i] = pair(i < 2 ? first : second, i % 2 * 2, i % 2 * 2 + 1, times);
  }

  // The low or the high halves of eight bytes.
  LSG_DEVICE void nibbles(const uint32_t* words, bool high, uint32_t (&out)[4]) const {
    const uint32_t mask = high ? 0xF0F0F0F0 : 0x0F0F0F0F;
    bytes(words[0] & mask, words[1] & mask, out, high ? 16 : 1);
  }

 private:
  LSG_DEVICE float weight(uint32_t code, int times) const {
    const float tiny = __uint_as_float(code);
    return kHalf ? fmaf(tiny * 0x1p127f, scale_ * (0x1p22f / times), offset_)
                 : fmaf(tiny, scale_ * (0x1p85f / times), offset_);
  }

  float scale_, offset_;
};

// Where a scale covers at most four values, each is computed once, and one instruction then picks two weights.
class Palette {
 public:
  static constexpr float kUndo = 1;

  LSG_DEVICE Palette(float first, float second, float third, float fourth = 0)
      : low_(pack<kHalf>(first, second)), high_(pack<kHalf>(third, fourth)) {}

  // Eight codes of 0 to 3, a byte each. Code c chooses the palette's bytes 2c and 2c + 1.
  LSG_DEVICE void bytes(uint32_t first, uint32_t second, uint32_t (&out)[4]) const {
    LSG_UNROLLED(i, 4) {
      const uint32_t codes = i < 2 ? first : second;
      const uint32_t choice = i % 2 ? __dp2a_hi(0x22000022u, codes, 0x1010u) : __dp2a_lo(0x22000022u, codes, 0x1010u);
      out[i] = pick_bytes(low_, high_, choice);
    }
  }

 private:
  uint32_t low_, high_;
};

// A piece is a block of 32 weights, or a quarter of a block of 256. `Scaling` is Affine or Palette.
template <typename Scaling>
struct Blocks {
  static constexpr int kPieceCols = kBlockCols == 32 ? 32 : 64;
  static constexpr float kUndo = Scaling::kUndo;
  static constexpr bool kAligned = true, kStaged = false;

  LSG_DEVICE static int column(int unit) { return 8 * unit; }
};

}  // namespace lsg
