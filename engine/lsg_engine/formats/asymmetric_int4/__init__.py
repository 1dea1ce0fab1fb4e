"""Asymmetric INT4: a code stands for itself minus its group's zero point, times the group's 16-bit scale."""

from dataclasses import dataclass

import torch
from torch.nn.functional import pad

from lsg_engine.formats import nibbles
from lsg_engine.formats.base import Matrix
from lsg_engine.formats.int4 import Int4

_LARGEST_CODE = 15


@dataclass(frozen=True)
class AsymmetricInt4(Int4):
    """A zero point is a whole number from 0 to 15. It is stored in the scale's type, right after its scale."""

    name = "asymmetric_int4"
    has_zeros = True

    block_cols: int = 128

    def code_values(self, codes: torch.Tensor) -> torch.Tensor:
        return nibbles.unpack(codes).float()

    def quantize(self, weight: torch.Tensor) -> Matrix:
        rows, cols = weight.shape
        width = self.block_cols or cols
        groups = pad(weight.float(), (0, -cols % width)).view(rows, -1, width)
        low, high = groups.amin(-1, keepdim=True).clamp_(max=0), groups.amax(-1, keepdim=True).clamp_(min=0)
        scales = ((high - low) / _LARGEST_CODE).to(self.scale_dtype)
        steps = torch.where(scales == 0, 1, scales).float()
        zeros = (-low / steps).round_().clamp_(max=_LARGEST_CODE)
        codes = (groups / steps + zeros).round_().clamp_(0, _LARGEST_CODE)
        return Matrix(nibbles.pack(codes.view(rows, -1)[:, :cols]), scales.squeeze(-1), zeros=zeros.squeeze(-1))
