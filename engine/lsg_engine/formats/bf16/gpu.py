"""BF16 on the GPU."""

import triton
import triton.language as tl

from lsg_engine.gpu.tiles import load_tile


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
    return load_tile(codes.to(tl.pointer_type(tl.bfloat16)), rows, col, height, width, WIDTH)
