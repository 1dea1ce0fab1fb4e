"""FP8 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import e4m3_values, load_scales, load_tile, scaled


@triton.jit
def decode(codes, scales, rows, col, height, width, WIDTH: tl.constexpr, BLOCKS: tl.constexpr):
    floats = scales.to(tl.pointer_type(tl.float32))
    factors = load_scales(floats, rows, col, height, width, WIDTH, 32, BLOCKS)
    return scaled(e4m3_values(load_tile(codes, rows, col, height, width, WIDTH)), factors)
