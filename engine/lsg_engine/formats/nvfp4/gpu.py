"""NVFP4 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import e2m1_values, e4m3_values, load_nibbles, load_scales, scaled


@triton.jit
def decode(codes, scales, rows, col, height, width, WIDTH: tl.constexpr, BLOCKS: tl.constexpr):
    factors = e4m3_values(load_scales(scales, rows, col, height, width, WIDTH, 16, BLOCKS))
    return scaled(e2m1_values(load_nibbles(codes, rows, col, height, width, WIDTH)), factors)
