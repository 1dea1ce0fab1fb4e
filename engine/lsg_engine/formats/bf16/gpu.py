"""BF16 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import load_tile


@triton.jit
def decode(codes, scales, rows, col, height, width, WIDTH: tl.constexpr, BLOCKS: tl.constexpr):
    return load_tile(codes.to(tl.pointer_type(tl.bfloat16)), rows, col, height, width, WIDTH)
