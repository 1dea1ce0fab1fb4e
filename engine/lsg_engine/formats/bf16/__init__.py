"""Plain bfloat16 weights."""

from dataclasses import dataclass

import torch

from lsg_engine.formats.base import Matrix
from lsg_engine.formats.scaled import ScaledCodes


@dataclass(frozen=True)
class Bf16(ScaledCodes):
    name = "bf16"
    bits = 16
    code_dtype = torch.bfloat16

    def code_values(self, codes: torch.Tensor) -> torch.Tensor:
        return codes.float()

    def quantize(self, weight: torch.Tensor) -> Matrix:
        return Matrix(weight.to(self.code_dtype))
