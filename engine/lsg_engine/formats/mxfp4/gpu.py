"""MXFP4 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import e2m1_values, load_nibbles, load_scales, scaled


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
    exponents = load_scales(scales, rows, col, height, width, WIDTH, 32, BLOCKS)
    factors = (exponents.to(tl.uint32) << 23).to(tl.float32, bitcast=True)
    return scaled(e2m1_values(load_nibbles(codes, rows, col, height, width, WIDTH)), factors)
