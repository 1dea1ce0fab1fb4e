"""How each kind of checkpoint names and packs an expert's tensors, and how they become the store's parts."""

from collections.abc import Callable
from functools import cache, partial
from typing import Literal, NamedTuple

import torch

from lsg_engine.copier import Packing
from lsg_engine.formats import WHOLE, AsymmetricInt4, Bf16, Fp8, Fp16, Int4, Mxfp4, Nvfp4
from lsg_engine.formats.scaled import ScaledCodes

Convert = Callable[[torch.Tensor], torch.Tensor]


class Unsupported(ValueError):
    """The engine cannot run this layer, for the reason in the message."""


class Piece(NamedTuple):
    """A tensor that a checkpoint has for each projection: SGLang's parameters `w13_NAME` and `w2_NAME`.

    One element covers `rows` x `cols` elements of the weight matrix; WHOLE is a whole dimension. `convert` gets a
    "check" piece as the checkpoint has it, and any other piece as this rank's shard, transposed if need be.
    """

    name: str
    part: Literal["codes", "scales", "zeros", "global_scale", "bias", "check"] | None  # None: accepted and dropped
    rows: int = 1
    cols: int = 1
    convert: Convert = lambda tensor: tensor
    transposed: bool = False
    packing: Packing = Packing.NONE

    @property
    def is_scalar(self) -> bool:
        return self.rows == self.cols == WHOLE


class Checkpoint(NamedTuple):
    format: ScaledCodes
    pieces: tuple[Piece, ...]


BIAS = Piece("weight_bias", "bias", cols=WHOLE)
# Activations stay 16-bit, so their scales go unused.
_INPUT_SCALE = Piece("input_scale", None, WHOLE, WHOLE)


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
    """compressed-tensors stores the global scale as a divisor, where ModelOpt stores a multiplier."""
    divisor = Piece("weight_global_scale", "global_scale", WHOLE, WHOLE, lambda scale: 1 / scale.float())
    codes, scales = Piece("weight_packed", "codes", cols=2), Piece("weight_scale", "scales", cols=16)
    return Checkpoint(Nvfp4(), (codes, scales, divisor, Piece("input_global_scale", None)))


def compressed_int4(group: int, dtype: torch.dtype, symmetric: bool = True) -> Checkpoint:
    pieces = Piece("weight_packed", "codes", cols=8), Piece("weight_scale", "scales", cols=group)
    zeros = Piece("weight_zero_point", None if symmetric else "zeros", 8, group, packing=Packing.ZEROS)
    format = (Int4 if symmetric else AsymmetricInt4)(scale_dtype=dtype, block_cols=group)
    return Checkpoint(format, (*pieces, zeros, Piece("weight_shape", None)))


def awq(group: int, symmetric: bool = False) -> Checkpoint:
    codes = Piece("qweight", "codes", rows=8, transposed=True, packing=Packing.AWQ_CODES)
    return _transposed_int4(group, symmetric, Packing.AWQ_ZEROS, codes)


def gptq(group: int, symmetric: bool, version: int = 1) -> Checkpoint:
    """Version 1 stores each zero point minus 1."""
    codes = Piece("qweight", "codes", cols=8, transposed=True)
    order = Piece("g_idx", "check", convert=partial(_require_groups_in_order, group=group))
    return _transposed_int4(group, symmetric, Packing.ZEROS_LESS_ONE if version == 1 else Packing.ZEROS, codes, order)


def _transposed_int4(group: int, symmetric: bool, packing: Packing, *pieces: Piece) -> Checkpoint:
    scales = Piece("scales", "scales", cols=group, transposed=True)
    zeros = Piece("qzeros", "zeros", 8, group, transposed=True, packing=packing)
    if symmetric:
        stored = b"\x77" if packing == Packing.ZEROS_LESS_ONE else b"\x88"
        zeros = Piece("qzeros", "check", convert=partial(_require_symmetric, two_zero_points=stored))
    format = (Int4 if symmetric else AsymmetricInt4)(scale_dtype=torch.float16, block_cols=group)
    return Checkpoint(format, (*pieces, scales, zeros))


def _as_float(scales: torch.Tensor) -> torch.Tensor:
    return (scales.view(torch.float8_e8m0fnu) if scales.dtype == torch.uint8 else scales).float()


def _as_e8m0(scales: torch.Tensor) -> torch.Tensor:
    if scales.dtype.itemsize == 1:
        return scales
    exponents = scales.to(torch.float8_e8m0fnu)
    if not torch.equal(exponents.float(), scales.float()):
        raise Unsupported("MXFP4 scales must be powers of two, and this checkpoint's are not")
    return exponents


def _require_symmetric(words: torch.Tensor, two_zero_points: bytes) -> torch.Tensor:
    if words.numpy(force=True).tobytes() != two_zero_points * words.nbytes:
        raise Unsupported("this checkpoint's config calls it symmetric, but its zero points are not all 8")
    return words


def _require_groups_in_order(groups: torch.Tensor, group: int) -> torch.Tensor:
    if groups.numpy(force=True).tobytes() != _groups_in_order(len(groups), group, groups.dtype):
        raise Unsupported("GPTQ experts with activation reordering are not supported, and this g_idx has it")
    return groups


@cache
def _groups_in_order(columns: int, group: int, dtype: torch.dtype) -> bytes:
    return (torch.arange(columns, dtype=dtype, device="cpu") // (group or columns)).numpy().tobytes()
