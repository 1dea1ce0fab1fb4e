"""The host store: each expert of a layer once, in its checkpoint's format, split over NUMA nodes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch

from lsg_engine import memory
from lsg_engine.formats import Format
from lsg_engine.layout import ExpertLayout, FragmentLayout
from lsg_engine.spec import ExpertSpec, ExpertWeights, Matrix

_PROJECTIONS = ("gate", "up", "down")


class HostStore:
    """`fragments[f]` is uint8 [experts, record bytes] on `nodes[f]`; a node of None leaves the choice to the OS."""

    def __init__(self, spec: ExpertSpec, experts: int, nodes: Sequence[int | None] = (None,)) -> None:
        self.spec = spec
        self.experts = experts
        self.layout = ExpertLayout(spec, len(nodes))
        self.nodes = tuple(nodes[: len(self.layout.fragments)])
        self.fragments = [
            memory.allocate(experts * fragment.nbytes, node).view(experts, fragment.nbytes)
            for fragment, node in zip(self.layout.fragments, self.nodes, strict=True)
        ]

    @property
    def nbytes(self) -> int:
        return self.experts * self.layout.nbytes

    def write(self, expert: int, weights: ExpertWeights) -> None:
        for projection in _PROJECTIONS:
            self.write_matrix(expert, projection, getattr(weights, projection))

    def write_matrix(self, expert: int, projection: str, matrix: Matrix) -> None:
        """Store one of an expert's "gate", "up" and "down"."""
        matrix = self._checked(projection, matrix)
        for fragment, records in zip(self.layout.fragments, self.fragments, strict=True):
            target = getattr(fragment, projection).view(records[expert])
            cut = _columns if projection == "down" else _rows
            source = cut(self.spec.format, matrix, fragment)
            for name, tensor in vars(source).items():
                if tensor is not None:
                    getattr(target, name).copy_(tensor)

    def read(self, expert: int) -> ExpertWeights:
        """A copy of a whole expert."""
        pieces = [
            fragment.view(records[expert])
            for fragment, records in zip(self.layout.fragments, self.fragments, strict=True)
        ]
        return ExpertWeights(
            gate=_join(self.spec.format, [piece.gate for piece in pieces], dim=0),
            up=_join(self.spec.format, [piece.up for piece in pieces], dim=0),
            down=_join(self.spec.format, [piece.down for piece in pieces], dim=1),
        )

    def _checked(self, projection: str, matrix: Matrix) -> Matrix:
        """The matrix in the shapes and types of the layout. A copy would silently broadcast or convert the rest."""
        expected = getattr(ExpertLayout(self.spec).fragments[0], projection)
        parts = {}
        for name, tensor in vars(matrix).items():
            field = getattr(expected, name)
            what = f"{projection}.{name} of {self.spec.format.name} experts"
            if field is None or tensor is None:
                if field is not tensor:
                    raise ValueError(f"{what} is {'missing' if tensor is None else 'not expected'}")
                continue
            if [size for size in tensor.shape if size != 1] != [size for size in field.shape if size != 1]:
                raise ValueError(f"{what} must have shape {field.shape}, not {tuple(tensor.shape)}")
            if field.dtype.itemsize == tensor.dtype.itemsize == 1:
                tensor = tensor.view(field.dtype)
            elif field.dtype.itemsize == 1 or not tensor.is_floating_point():
                raise ValueError(f"{what} must be {field.dtype}, not {tensor.dtype}")
            parts[name] = tensor.detach().reshape(field.shape)
        return Matrix(**parts)


def _blocks(fragment: FragmentLayout, block: int) -> slice:
    if not block:
        return slice(None)
    return slice(fragment.start // block, math.ceil((fragment.start + fragment.size) / block))


def _rows(format: Format, matrix: Matrix, fragment: FragmentLayout) -> Matrix:
    rows = _blocks(fragment, 1)
    scales = None if matrix.scales is None else matrix.scales[_blocks(fragment, format.block_rows)]
    return Matrix(matrix.codes[rows], scales, matrix.global_scale, None if matrix.bias is None else matrix.bias[rows])


def _columns(format: Format, matrix: Matrix, fragment: FragmentLayout) -> Matrix:
    codes = matrix.codes[:, _blocks(fragment, 8 * format.code_dtype.itemsize // format.bits)]
    scales = None if matrix.scales is None else matrix.scales[:, _blocks(fragment, format.block_cols)]
    return Matrix(codes, scales, matrix.global_scale, matrix.bias if fragment.start == 0 else None)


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
