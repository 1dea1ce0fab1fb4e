"""FP8 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import e4m3_values, load_scales, load_tile, scaled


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
    floats = scales.to(tl.pointer_type(tl.float32))
    factors = load_scales(floats, rows, col, height, width, WIDTH, 32, BLOCKS)
    return scaled(e4m3_values(load_tile(codes, rows, col, height, width, WIDTH)), factors)
