"""Symmetric INT4: a code stands for itself minus 8, with a 16-bit scale for each group."""

from dataclasses import dataclass

import torch
from torch.nn.functional import pad

from lsg_engine.formats import nibbles
from lsg_engine.formats.base import Matrix
from lsg_engine.formats.scaled import ScaledCodes

_ZERO_CODE = 8


@dataclass(frozen=True)
class Int4(ScaledCodes):
    """`block_cols` is the group size, or WHOLE for one scale a channel. Scales may be negative."""

    name = "int4"
    bits = 4
    code_dtype = torch.uint8
    column_multiple = 32

    scale_dtype: torch.dtype = torch.bfloat16
    block_rows: int = 1
    block_cols: int = 32

    def __post_init__(self) -> None:
        if self.block_cols % 32 or self.block_cols & (self.block_cols - 1):
            raise ValueError(f"int4 groups must be a power of two from 32 up, not {self.block_cols}")
        if self.scale_dtype not in (torch.bfloat16, torch.float16):
            raise ValueError(f"int4 scales must be bfloat16 or float16, not {self.scale_dtype}")

    def code_values(self, codes: torch.Tensor) -> torch.Tensor:
        return nibbles.unpack(codes).float() - _ZERO_CODE

    def quantize(self, weight: torch.Tensor) -> Matrix:
        rows, cols = weight.shape
        width = self.block_cols or cols
        groups = pad(weight.float(), (0, -cols % width)).view(rows, -1, width)
        # Levels run from -8 to 7, so the scale takes the sign that puts a group's extreme on the longer side.
        low, high = groups.amin(-1, keepdim=True), groups.amax(-1, keepdim=True)
        levels = _nearest_levels(groups, torch.where(high > -low, high, low) / -_ZERO_CODE)
        # The least-squares scale for those levels fits better than the scale taken from the extreme.
        fitted = (groups * levels).sum(-1, keepdim=True) / levels.square_().sum(-1, keepdim=True).clamp_(min=1)
        scales = fitted.to(self.scale_dtype)
        codes = _nearest_levels(groups, scales.float()).add_(_ZERO_CODE)
        return Matrix(nibbles.pack(codes.view(rows, -1)[:, :cols]), scales.squeeze(-1))


def _nearest_levels(groups: torch.Tensor, scales: torch.Tensor) -> torch.Tensor:
    return (groups / torch.where(scales == 0, 1, scales)).round_().clamp_(-_ZERO_CODE, _ZERO_CODE - 1)
