// What lets a recorded decode step run without Python: a list of kernel calls, and the plain arithmetic between them.
#pragma once
#include <utility>

#include "rows.hpp"

namespace lsg {

// On x86-64 each integer or pointer argument travels as one word, and a function ignores the words beyond its own.
struct Call {
  static constexpr int kMostArguments = 12;
  int64_t kernel, arguments[kMostArguments];

  template <size_t... kIndex>
  int run(std::index_sequence<kIndex...>) const {
    return reinterpret_cast<int (*)(decltype(int64_t{kIndex})...)>(kernel)(arguments[kIndex]...);
  }
  int run() const { return run(std::make_index_sequence<kMostArguments>{}); }
};

// out = x * factor, or out = x + y. It computes in floats and rounds once, as torch does.
struct Arithmetic {
  enum Type : int32_t { bfloat16, float16, float32 };
  int64_t count;
  Type input, output;
  float factor;

  void run(const char* x, const char* y, char* out) const {
    for (int64_t at = 0; at < count; at += kLanes) {
      const int left = std::min<int64_t>(kLanes, count - at);
      auto read = [&](const char* from) {
        return input == float32 ? as_floats(load_first_words(from + 4 * at, left))
                                : Numbers{input == float16}.load(reinterpret_cast<const uint16_t*>(from) + at, left);
      };
      const Floats values = y ? read(x) + read(y) : read(x) * factor;
      if (output == float32)
        std::memcpy(out + 4 * at, &values, 4 * left);
      else
        Numbers{output == float16}.store(reinterpret_cast<uint16_t*>(out) + at, values, left);
    }
  }
};

}  // namespace lsg
