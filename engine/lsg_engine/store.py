"""The host store: each expert of a layer once, in its checkpoint's format, split over NUMA nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch

from lsg_engine import memory
from lsg_engine.formats import Format
from lsg_engine.layout import ExpertLayout, StripeLayout
from lsg_engine.spec import ExpertSpec, ExpertWeights, Matrix

_PROJECTIONS = ("gate", "up", "down")


class ExpertRecords:
    """Experts laid out in memory: `stripes[f][e]` holds the bytes of stripe f of expert e."""

    spec: ExpertSpec
    layout: ExpertLayout
    experts: int
    stripes: list[torch.Tensor]

    @property
    def fragments(self) -> list[torch.Tensor]:
        """The released name of `stripes`."""
        return self.stripes


class HostStore(ExpertRecords):
    """`stripes[f]` is uint8 [experts, record bytes] on `nodes[f]`; a node of None leaves the choice to the OS."""

    def __init__(self, spec: ExpertSpec, experts: int, nodes: Sequence[int | None] = (None,)) -> None:
        self.spec = spec
        self.experts = experts
        self.layout = ExpertLayout(spec, len(nodes))
        self._whole = ExpertLayout(spec).stripes[0]
        self.nodes = tuple(nodes[: len(self.layout.stripes)])
        self.stripes = [
            memory.allocate(experts * stripe.nbytes, node).view(experts, stripe.nbytes)
            for stripe, node in zip(self.layout.stripes, self.nodes, strict=True)
        ]

    @property
    def nbytes(self) -> int:
        return self.experts * self.layout.nbytes

    def write(self, expert: int, weights: ExpertWeights) -> None:
        for projection in _PROJECTIONS:
            for part, tensor in vars(getattr(weights, projection)).items():
                if tensor is not None:
                    self.write_part(expert, projection, part, tensor)

    def write_part(self, expert: int, projection: str, part: str, tensor: torch.Tensor) -> None:
        """Store the "codes", "scales", "global_scale" or "bias" of an expert's "gate", "up" or "down"."""
        tensor = self._checked(projection, part, tensor)
        cut = _columns if projection == "down" else _rows
        for stripe, records in zip(self.layout.stripes, self.stripes, strict=True):
            if (source := cut(self.spec.format, part, tensor, stripe)) is not None:
                getattr(getattr(stripe, projection), part).view(records[expert]).copy_(source)

    def read(self, expert: int) -> ExpertWeights:
        """A copy of a whole expert."""
        pieces = [
            stripe.view(records[expert]) for stripe, records in zip(self.layout.stripes, self.stripes, strict=True)
        ]
        return ExpertWeights(
            gate=_join(self.spec.format, [piece.gate for piece in pieces], dim=0),
            up=_join(self.spec.format, [piece.up for piece in pieces], dim=0),
            down=_join(self.spec.format, [piece.down for piece in pieces], dim=1),
        )

    def _checked(self, projection: str, part: str, tensor: torch.Tensor) -> torch.Tensor:
        """The tensor in the layout's shape and type. A copy would silently broadcast or convert a wrong one."""
        field = getattr(getattr(self._whole, projection), part)
        what = f"{projection}.{part} of {self.spec.format.name} experts"
        if field is None:
            raise ValueError(f"{what} is not expected")
        if [size for size in tensor.shape if size != 1] != [size for size in field.shape if size != 1]:
            raise ValueError(f"{what} must have shape {field.shape}, not {tuple(tensor.shape)}")
        if field.dtype.itemsize == tensor.dtype.itemsize == 1:
            tensor = tensor.view(field.dtype)
        elif field.dtype.itemsize == 1 or not tensor.is_floating_point():
            raise ValueError(f"{what} must be {field.dtype}, not {tensor.dtype}")
        return tensor.detach().reshape(field.shape)


def _blocks(stripe: StripeLayout, block: int) -> slice:
    if not block:
        return slice(None)
    return slice(stripe.start // block, math.ceil((stripe.start + stripe.size) / block))


def _rows(format: Format, part: str, tensor: torch.Tensor, stripe: StripeLayout) -> torch.Tensor:
    return tensor if part == "global_scale" else tensor[_blocks(stripe, format.block_rows if part == "scales" else 1)]


def _columns(format: Format, part: str, tensor: torch.Tensor, stripe: StripeLayout) -> torch.Tensor | None:
    if part == "codes":
        return tensor[:, _blocks(stripe, 8 * format.code_dtype.itemsize // format.bits)]
    if part == "scales":
        return tensor[:, _blocks(stripe, format.block_cols)]
    return None if part == "bias" and stripe.start else tensor


def _join(format: Format, pieces: list[Matrix], dim: int) -> Matrix:
    def joined(name: str, is_cut: bool) -> torch.Tensor | None:
        tensors = [getattr(piece, name) for piece in pieces]
        if tensors[0] is None:
            return None
        return torch.cat(tensors, dim) if is_cut else tensors[0].clone()

    return Matrix(
        torch.cat([piece.codes for piece in pieces], dim),
        joined("scales", is_cut=bool((format.block_rows, format.block_cols)[dim])),
        joined("global_scale", is_cut=False),
        joined("bias", is_cut=dim == 0),
    )
