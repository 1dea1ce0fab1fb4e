#pragma once
#include "cpu/native/choose.hpp"
#include "cpu/native/float_stream.hpp"

namespace lsg {

struct Fp8 {
  static constexpr int kBytes = 1;
  static constexpr float kFactor = 256;
  static constexpr bool kScaled = true;

  static LSG_INLINE void load(const char* codes, Floats& first, Floats& second) { load_e4m3(codes, first, second); }

  static const Method& choose(int tokens, bool half) { return stream_or_panel<FloatStream<Fp8>, 4>(tokens, half); }
};

}  // namespace lsg
