"""Four-bit codes, two to a byte with the low nibble first, and the E2M1 numbers that they may stand for."""

import torch

E2M1_MAX = 6.0
_E2M1_MAGNITUDES = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, E2M1_MAX)


def pack(codes: torch.Tensor) -> torch.Tensor:
    codes = codes.to(torch.uint8)
    return codes[..., 0::2] | (codes[..., 1::2] << 4)


def unpack(packed: torch.Tensor) -> torch.Tensor:
    return torch.stack((packed & 15, packed >> 4), dim=-1).flatten(-2)


def e2m1_values(packed: torch.Tensor) -> torch.Tensor:
    magnitudes = torch.tensor(_E2M1_MAGNITUDES, device=packed.device)
    return torch.cat((magnitudes, -magnitudes))[unpack(packed).int()]


def e2m1_codes(values: torch.Tensor) -> torch.Tensor:
    """The packed codes nearest to the values; ties go to the even code."""
    size = values.abs()
    # Codes are 0.5 apart up to 2, then 1 apart up to 4, then 2 apart: the least of three lines.
    codes = torch.minimum(torch.minimum(size * 2, size + 2), size / 2 + 4).round_().clamp_(max=7)
    return pack(codes.add_(values < 0, alpha=8))
