#pragma once
#include "cpu/native/gguf/type.hpp"

namespace lsg {

struct Type : GgufType<Type> {
  static constexpr int kZero = 128, kLargest = 255;

  template <typename Use>
  static LSG_INLINE void decode(const Block& block, const Use& use) {
    const auto codes = block.codes<32>(at::qs);
    use(0, Bytes<32>::of([&](int i) LSG_LAMBDA { return codes[i] ^ each_byte(kZero); }), block.fp16(at::d));
  }
};

}  // namespace lsg
