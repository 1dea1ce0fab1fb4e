// Cuts a product's rows into bands, in the worker's scratch memory.
#pragma once
#include <utility>

#include "block.hpp"

namespace lsg {

constexpr int kMostBands = kMaxRows / kLanes;
constexpr int kChunkCols = 256;  // of the weights that all of a product's tokens use before the next are read

class BandMaker {
 public:
  BandMaker(const Matrix& matrix, char* scratch)
      : matrix_(matrix), scale_bytes_(matrix.scales_a_row * kScaleBytes), free_(scratch) {}

  // The rows from `first`, of which `count` or kLanes matter. They are copied only where a load would pass the end.
  Band from(int first, int count) {
    const int after = matrix_.rows - first - kLanes;
    const int last = first + std::min(count, kLanes) - 1;
    auto row = [&](int lane) { return std::min(first + lane, last); };
    if (after < 0) return of(row);
    const char* scales = matrix_.scales + first * scale_bytes_;
    if (kScaleBytes && after * scale_bytes_ < 16) scales = copy(matrix_.scales, scale_bytes_, row);
    return {matrix_.row(first), matrix_.row_bytes, pairs(scales)};
  }

  // A copy of any rows: `row(lane)` is each lane's.
  template <typename Row>
  Band of(const Row& row) {
    const char* codes = copy(matrix_.codes, matrix_.row_bytes, row);
    return {codes, matrix_.row_bytes, kScaleBytes ? pairs(copy(matrix_.scales, scale_bytes_, row)) : nullptr};
  }

 private:
  template <typename Row>
  const char* copy(const char* plane, int64_t bytes, const Row& row) {
    char* to = take(kLanes * bytes + 16);
    for (int lane = 0; lane < kLanes; ++lane) std::memcpy(to + lane * bytes, plane + row(lane) * bytes, bytes);
    return to;
  }

  const ScalePair* pairs(const char* scales) {
    if (!kScaleBytes) return nullptr;
    const int64_t bytes = scale_bytes_;
    Bits *first = reinterpret_cast<Bits*>(take(kLanes * round_up(bytes, 16))), *to = first;
    for (int done = 0; done < bytes; done += 16) {
      const Bytes<16> next = Column(scales + done, bytes).bytes<16>();
      LSG_EACH(i, 4) *to++ = sorted_halves(next[i]);
    }
    return reinterpret_cast<const ScalePair*>(first);
  }

  char* take(int64_t bytes) { return std::exchange(free_, free_ + round_up(bytes, 64)); }

  const Matrix& matrix_;
  const int64_t scale_bytes_;
  char* free_;
};

// All of a product's bands. Making them also prefetches the next product's scales.
struct Bands {
  Bands(const Product& product, char* scratch) : count((product.count + kLanes - 1) / kLanes) {
    BandMaker maker(product.matrix, scratch);
    for (int band = 0; band < count; ++band)
      each[band] = maker.from(product.first + band * kLanes, product.count - band * kLanes);
    if (!kScaleBytes || !product.next.scales) return;
    const char* scales = product.next.scales;
    for (const char* end = scales + product.count * product.matrix.scales_a_row * kScaleBytes; scales < end;)
      prefetch<64>(scales);
  }

  Cursor ahead(const Product& product) const { return {product.next.codes, count * kLanes / 2 * each[0].apart}; }

  const int count;
  Band each[kMostBands];
};

}  // namespace lsg
