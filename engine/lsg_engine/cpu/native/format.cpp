// One format's kernels for one instruction set. The compiler first reads the format's cpu.hpp, which defines the struct
// LSG_FORMAT, named as the format's Python class is.
#include "matrix.hpp"

extern "C" __attribute__((visibility("default"))) const lsg::Kernels* lsg_kernels() {
  static constexpr lsg::Kernels kernels{lsg::LSG_FORMAT::choose, lsg::LSG_FORMAT::decode_rows};
  return &kernels;
}
