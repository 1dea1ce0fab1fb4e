"""INT4 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import load_nibbles, load_scales, scaled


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
    halves = scales.to(tl.pointer_type(tl.float16 if BLOCKS[2] else tl.bfloat16))
    factors = load_scales(halves, rows, col, height, width, WIDTH, 32, BLOCKS).to(tl.float32)
    return scaled(load_nibbles(codes, rows, col, height, width, WIDTH).to(tl.float32) - 8, factors)
