"""NVFP4 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import e2m1_values, e4m3_values, load_nibbles, load_scales, scaled


@triton.jit
def decode(
    codes: tl.tensor,
    scales: tl.tensor,
    rows: tl.tensor,
    col: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCKS: tl.constexpr,
) -> tl.tensor:
    factors = e4m3_values(load_scales(scales, rows, col, height, width, WIDTH, 16, BLOCKS))
    return scaled(e2m1_values(load_nibbles(codes, rows, col, height, width, WIDTH)), factors)
