"""From the bits of narrow numbers to float32, by integer instructions."""

import triton
import triton.language as tl

# The sign of a float32, and the seven bits where an E4M3's exponent and mantissa land.
_SIGN_AND_E4M3 = tl.constexpr(0x87F00000 - 2**32)
_BIAS_DIFFERENCE = tl.constexpr(2.0 ** (127 - 7))


@triton.jit
def e4m3(codes: tl.tensor) -> tl.tensor:
    """`codes` are int8, so that widening copies the sign upward. Subnormals come out right; NaN reads as 480."""
    return ((codes.to(tl.int32) << 20) & _SIGN_AND_E4M3).to(tl.float32, bitcast=True) * _BIAS_DIFFERENCE


@triton.jit
def e8m0(codes: tl.tensor) -> tl.tensor:
    return ((codes.to(tl.int32) & 255) << 23).to(tl.float32, bitcast=True)


@triton.jit
def bf16(bits: tl.tensor) -> tl.tensor:
    return (bits.to(tl.int32) << 16).to(tl.float32, bitcast=True)
