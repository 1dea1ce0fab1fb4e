"""MXFP4: E2M1 codes with a power-of-two (E8M0) scale for each 32."""

from dataclasses import dataclass

import torch

from lsg_engine.formats import nibbles
from lsg_engine.formats.base import Matrix
from lsg_engine.formats.scaled import ScaledCodes

_EXPONENT_BIAS = 127
# A block's largest value may reach this before its scale doubles: clipping it to 6 loses less than coarser steps.
_CLIP_ABOVE = 7.0


@dataclass(frozen=True)
class Mxfp4(ScaledCodes):
    name = "mxfp4"
    bits = 4
    code_dtype = torch.uint8
    column_multiple = 32

    scale_dtype: torch.dtype = torch.uint8
    block_rows: int = 1
    block_cols: int = 32

    def code_values(self, codes: torch.Tensor) -> torch.Tensor:
        return nibbles.e2m1_values(codes)

    def scale_values(self, scales: torch.Tensor) -> torch.Tensor:
        return scales.view(torch.float8_e8m0fnu).float()

    def quantize(self, weight: torch.Tensor) -> Matrix:
        exponents = torch.log2(self.block_maxima(weight) / _CLIP_ABOVE).ceil_()
        scales = (exponents + _EXPONENT_BIAS).clamp_(1, 254).to(torch.uint8)
        values = weight.float() / self.spread(self.scale_values(scales), *weight.shape)
        return Matrix(nibbles.e2m1_codes(values), scales)
