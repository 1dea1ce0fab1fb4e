#pragma once
#include "cpu/native/choose.hpp"
#include "cpu/native/float_stream.hpp"

namespace lsg {

struct Fp16 {
  static constexpr int kBytes = 2, kVectors = 2;
  static constexpr float kFactor = 1;
  static constexpr bool kScaled = false;

  static LSG_INLINE void load(const char* codes, Floats (&out)[kVectors]) {
    out[0] = load_fp16(codes), out[1] = load_fp16(codes + 2 * kLanes);
  }

  // Never chooses AMX tiles, which would round the weights to BF16.
  static const Method& choose(int tokens, Precision) {
    return stream_or_panel<FloatStream<Fp16>, 6>(tokens, {true, false});
  }

  static constexpr auto decode_rows = decode_rows_by<FloatStream<Fp16>>;
};

}  // namespace lsg
