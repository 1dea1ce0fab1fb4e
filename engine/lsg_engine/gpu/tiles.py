"""What the formats' GPU decoders share. All of it is integer work, so that it runs from SM80 on.

A decoder returns rows `rows` and columns [col, col + WIDTH) of a matrix, with zeros outside it:

    decode(codes, scales, rows, col, height, width, WIDTH, BLOCKS)

BLOCKS holds the rows and columns that share a scale, and whether 16-bit scales are FP16.
"""

import triton
import triton.language as tl


@triton.jit
def load_tile(
    codes: tl.tensor, rows: tl.tensor, col: tl.tensor, height: tl.tensor, width: tl.tensor, WIDTH: tl.constexpr
) -> tl.tensor:
    cols = col + tl.arange(0, WIDTH)
    inside = (rows[:, None] < height) & (cols[None, :] < width)
    return tl.load(codes + rows[:, None] * width + cols[None, :], mask=inside, other=0)


@triton.jit
def load_nibbles(
    codes: tl.tensor, rows: tl.tensor, col: tl.tensor, height: tl.tensor, width: tl.tensor, WIDTH: tl.constexpr
) -> tl.tensor:
    packed = load_tile(codes, rows, col // 2, height, width // 2, WIDTH // 2)
    return tl.interleave(packed & 15, packed >> 4)


@triton.jit
def load_scales(
    scales: tl.tensor,
    rows: tl.tensor,
    col: tl.tensor,
    height: tl.tensor,
    width: tl.tensor,
    WIDTH: tl.constexpr,
    STEP: tl.constexpr,
    BLOCKS: tl.constexpr,
) -> tl.tensor:
    """One scale for each STEP columns, which never span two blocks."""
    cols = col + tl.arange(0, WIDTH // STEP) * STEP
    at = (rows // BLOCKS[0])[:, None] * ((width + BLOCKS[1] - 1) // BLOCKS[1]) + (cols // BLOCKS[1])[None, :]
    return tl.load(scales + at, mask=(rows[:, None] < height) & (cols[None, :] < width), other=0)


@triton.jit
def scaled(values: tl.tensor, scales: tl.tensor) -> tl.tensor:
    blocks = tl.reshape(values, (values.shape[0], scales.shape[1], values.shape[1] // scales.shape[1]))
    return tl.reshape(blocks * scales[:, :, None], values.shape)


@triton.jit
def e4m3_values(codes: tl.tensor) -> tl.tensor:
    """Moved into FP16's fields, the bits lack only the exponent's bias."""
    bits = codes.to(tl.uint16)
    return (((bits & 0x80) << 8) | ((bits & 0x7F) << 7)).to(tl.float16, bitcast=True).to(tl.float32) * 256


@triton.jit
def e2m1_values(codes: tl.tensor) -> tl.tensor:
    bits = codes.to(tl.uint16)
    return (((bits & 8) << 12) | ((bits & 7) << 9)).to(tl.float16, bitcast=True).to(tl.float32) * 16384
