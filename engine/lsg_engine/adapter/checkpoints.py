"""How each kind of checkpoint names and packs an expert's tensors, and how they become the store's parts."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import torch

from lsg_engine.formats import WHOLE, Bf16, Format, Fp8, Fp16, Int4, Mxfp4, Nvfp4, nibbles

Convert = Callable[[torch.Tensor], torch.Tensor]
_AWQ_NIBBLE_OF_ROW = [0, 4, 1, 5, 2, 6, 3, 7]
_AWQ_MIDDLE = 0x88


class Unsupported(ValueError):
    """The engine cannot run this layer, for the reason in the message."""


class Piece(NamedTuple):
    """A tensor that a checkpoint has for each projection: SGLang's parameters `w13_NAME` and `w2_NAME`.

    `rows` and `cols` say how many of the matrix's go into one of its own; WHOLE means all of them.
    """

    name: str
    part: Literal["codes", "scales", "global_scale", "bias", "check"] | None  # None: accepted and dropped
    rows: int = 1
    cols: int = 1
    convert: Convert = lambda tensor: tensor
    transposed: bool = False


class Checkpoint(NamedTuple):
    format: Format
    pieces: tuple[Piece, ...]


BIAS = Piece("weight_bias", "bias", cols=WHOLE)
# Activations stay 16-bit, so their scales go unused.
_INPUT_SCALE = Piece("input_scale", None)


def plain(dtype: torch.dtype) -> Checkpoint:
    return Checkpoint(Fp16() if dtype == torch.float16 else Bf16(), (Piece("weight", "codes"),))


def fp8(block_rows: int, block_cols: int, scale_name: str = "weight_scale") -> Checkpoint:
    scales = Piece(scale_name, "scales", block_rows, block_cols, _as_float)
    return Checkpoint(
        Fp8(block_rows=block_rows, block_cols=block_cols), (Piece("weight", "codes"), scales, _INPUT_SCALE)
    )


def mxfp4(codes_name: str = "weight", scale_name: str = "weight_scale") -> Checkpoint:
    return Checkpoint(Mxfp4(), (Piece(codes_name, "codes", cols=2), Piece(scale_name, "scales", 1, 32, _as_e8m0)))


def modelopt_nvfp4() -> Checkpoint:
    multiplier = Piece("weight_scale_2", "global_scale", WHOLE, WHOLE)
    scales = Piece("weight_scale", "scales", cols=16)
    return Checkpoint(Nvfp4(), (Piece("weight", "codes", cols=2), scales, multiplier, _INPUT_SCALE))


def compressed_nvfp4() -> Checkpoint:
    """It stores a divisor where ModelOpt stores a multiplier."""
    divisor = Piece("weight_global_scale", "global_scale", WHOLE, WHOLE, lambda scale: 1 / scale.float())
    codes, scales = Piece("weight_packed", "codes", cols=2), Piece("weight_scale", "scales", cols=16)
    return Checkpoint(Nvfp4(), (codes, scales, divisor, Piece("input_global_scale", None)))


def compressed_int4(group: int, dtype: torch.dtype) -> Checkpoint:
    codes = Piece("weight_packed", "codes", cols=8, convert=lambda words: words.contiguous().view(torch.uint8))
    pieces = codes, Piece("weight_scale", "scales", cols=group), Piece("weight_shape", None)
    return Checkpoint(Int4(scale_dtype=dtype, block_cols=group), pieces)


def awq(group: int) -> Checkpoint:
    codes = Piece("qweight", "codes", rows=8, convert=_from_awq, transposed=True)
    scales = Piece("scales", "scales", cols=group, transposed=True)
    zeros = Piece("qzeros", "check", 8, group, _require_symmetric, transposed=True)
    return Checkpoint(Int4(scale_dtype=torch.float16, block_cols=group), (codes, scales, zeros))


def _as_float(scales: torch.Tensor) -> torch.Tensor:
    return (scales.view(torch.float8_e8m0fnu) if scales.dtype == torch.uint8 else scales).float()


def _as_e8m0(scales: torch.Tensor) -> torch.Tensor:
    if scales.dtype.itemsize == 1:
        return scales
    exponents = scales.to(torch.float8_e8m0fnu)
    if not torch.equal(exponents.float(), scales.float()):
        raise Unsupported("MXFP4 scales must be powers of two, and this checkpoint's are not")
    return exponents


def _from_awq(words: torch.Tensor) -> torch.Tensor:
    """From [N / 8, K], where a word holds eight rows in AWQ's order."""
    codes = nibbles.unpack(words.contiguous().view(torch.uint8)).view(*words.shape, 8)[..., _AWQ_NIBBLE_OF_ROW]
    return nibbles.pack(codes.transpose(1, 2).flatten(0, 1))


def _require_symmetric(zeros: torch.Tensor) -> torch.Tensor:
    if (zeros.flatten().contiguous().view(torch.uint8) != _AWQ_MIDDLE).any():
        raise Unsupported("this AWQ checkpoint is asymmetric (its zero points are not all 8); only symmetric INT4 runs")
    return zeros
