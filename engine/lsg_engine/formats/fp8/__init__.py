"""FP8 (E4M3) codes with float32 scales for the tensor, each channel, or each block."""

from dataclasses import dataclass

import torch

from lsg_engine.formats.base import Matrix
from lsg_engine.formats.scaled import ScaledCodes

E4M3_MAX = 448.0


@dataclass(frozen=True)
class Fp8(ScaledCodes):
    """Blocks are (WHOLE, WHOLE) for a scale per tensor, (1, WHOLE) per channel, or a size like (128, 128)."""

    name = "fp8"
    bits = 8
    code_dtype = torch.float8_e4m3fn

    scale_dtype: torch.dtype = torch.float32
    block_rows: int = 128
    block_cols: int = 128

    def __post_init__(self) -> None:
        if self.block_cols % 32 or self.block_cols & (self.block_cols - 1):
            raise ValueError(f"the width of fp8 blocks must be a power of two from 32 up, not {self.block_cols}")

    def code_values(self, codes: torch.Tensor) -> torch.Tensor:
        return codes.view(self.code_dtype).float()

    def quantize(self, weight: torch.Tensor) -> Matrix:
        scales = (self.block_maxima(weight) / E4M3_MAX).clamp_(min=torch.finfo(torch.float32).tiny)
        values = weight.float() / self.spread(scales, *weight.shape)
        return Matrix(values.clamp_(-E4M3_MAX, E4M3_MAX).to(self.code_dtype), scales)
