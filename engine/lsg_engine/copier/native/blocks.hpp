// Reads matrices of GGUF's blocks from a file, and puts each field of a block where its format keeps that field.
#pragma once
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>

namespace lsg {

// The `bytes` at `from` in each block. In memory a matrix's blocks follow each other, `to_block` bytes apart.
struct BlockField {
  char* to;
  int64_t to_matrix, to_block, from, bytes;
};

// `offset` is that of the first matrix's first row. Of each row, `blocks` blocks are kept, from `first_block` on.
struct BlockRead {
  int64_t offset, from_matrix, from_row, matrices, rows, first_block, blocks, block_bytes, field_count;
  const BlockField* fields;
};

constexpr int kFileEnded = -1;

inline int read_whole(int file, char* to, int64_t bytes, int64_t offset) {
  while (bytes) {
    const ssize_t got = pread(file, to, bytes, offset);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return got ? errno : kFileEnded;
    to += got, offset += got, bytes -= got;
  }
  return 0;
}

// Returns 0, an errno, or kFileEnded.
inline int read_blocks(int file, const BlockRead& read) {
  constexpr int64_t kBandBytes = 256 << 10;  // A band stays in the core's cache between its read and its copies.
  const int64_t band_rows = std::max<int64_t>(1, kBandBytes / read.from_row);
  const std::unique_ptr<char[]> band(new char[band_rows * read.from_row]);
  const bool stays_whole = read.field_count == 1 && read.blocks * read.block_bytes == read.from_row;
  for (int64_t matrix = 0; matrix < read.matrices; ++matrix) {
    const int64_t start = read.offset + matrix * read.from_matrix;
    if (stays_whole) {
      char* to = read.fields->to + matrix * read.fields->to_matrix;
      if (const int error = read_whole(file, to, read.rows * read.from_row, start)) return error;
      continue;
    }
    for (int64_t top = 0; top < read.rows; top += band_rows) {
      const int64_t rows = std::min(band_rows, read.rows - top);
      if (const int error = read_whole(file, band.get(), rows * read.from_row, start + top * read.from_row))
        return error;
      for (const BlockField* field = read.fields; field < read.fields + read.field_count; ++field) {
        char* to = field->to + matrix * field->to_matrix + top * read.blocks * field->to_block;
        for (int64_t row = 0; row < rows; ++row) {
          const char* from = band.get() + row * read.from_row + read.first_block * read.block_bytes + field->from;
          for (int64_t block = 0; block < read.blocks; ++block, from += read.block_bytes, to += field->to_block)
            std::memcpy(to, from, field->bytes);
        }
      }
    }
  }
  return 0;
}

}  // namespace lsg
