"""Where an expert's bytes lie: cut along `intermediate` into stripes, each a whole small expert in one record."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import torch

from lsg_engine.formats import Format
from lsg_engine.spec import ExpertSpec, ExpertWeights, Matrix

ALIGNMENT = 64
# Stripes are cut at multiples of the first number here that gives equal stripes. Wide rows suit the kernels.
_CUT_MULTIPLES = (128, 64, 32)


@dataclass(frozen=True)
class Field:
    """A tensor at a byte offset in a record. With a `lane`, 0 or 1, its values alternate with another field's."""

    offset: int
    shape: tuple[int, ...]
    dtype: torch.dtype
    lane: int | None = None

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize * (1 if self.lane is None else 2)

    def view(self, records: torch.Tensor) -> torch.Tensor:
        """This field of uint8 records [..., record bytes], without a copy."""
        values = records[..., self.offset : self.offset + self.nbytes].view(self.dtype)
        values = values if self.lane is None else values[..., self.lane :: 2]
        return values.view((*records.shape[:-1], *self.shape))


@dataclass(frozen=True)
class MatrixLayout:
    format: Format
    rows: int
    cols: int
    codes: Field
    scales: Field | None
    global_scale: Field | None
    bias: Field | None

    @property
    def zeros(self) -> Field | None:
        """Each zero point follows its scale, so that a kernel reads both at once."""
        return replace(self.scales, lane=1) if self.scales and self.scales.lane == 0 else None

    @property
    def parts(self) -> tuple[Field | None, ...]:
        """The fields whose offsets native code takes, in the order of its structs."""
        return self.codes, self.scales, self.global_scale, self.bias

    def view(self, records: torch.Tensor) -> Matrix:
        optional = (part.view(records) if part else None for part in (*self.parts[1:], self.zeros))
        return Matrix(self.codes.view(records), *optional)


@dataclass(frozen=True)
class StripeLayout:
    """Intermediate channels [start, start + size). Down's bias is zero in every stripe but the first."""

    start: int
    size: int
    slot_offset: int
    nbytes: int
    gate: MatrixLayout | None
    up: MatrixLayout
    down: MatrixLayout

    def view(self, records: torch.Tensor) -> ExpertWeights:
        return ExpertWeights(
            self.gate.view(records) if self.gate else None, self.up.view(records), self.down.view(records)
        )


class ExpertLayout:
    """An expert in at most `parts` stripes: fewer when its scale blocks leave too few places to cut."""

    def __init__(self, spec: ExpertSpec, parts: int = 1) -> None:
        self.spec = spec
        stripes = []
        start = slot_offset = 0
        for size in _stripe_sizes(spec, parts):
            stripes.append(_lay_out_stripe(spec, start, size, slot_offset))
            start += size
            slot_offset += stripes[-1].nbytes
        self.stripes = tuple(stripes)
        self.nbytes = slot_offset
        """The size of a whole expert, and of a pool slot: the stripes end to end."""


def _stripe_sizes(spec: ExpertSpec, parts: int) -> list[int]:
    gate, up, down = spec.formats
    steps = [math.lcm(cut, gate.block_rows or 1, up.block_rows or 1, down.block_cols or 1) for cut in _CUT_MULTIPLES]
    even = (step for step in steps if spec.intermediate % (step * parts) == 0)
    step = next(even, steps[-1])
    units = math.ceil(spec.intermediate / step)
    parts = min(parts, units)
    ends = [min(spec.intermediate, step * math.ceil(units * part / parts)) for part in range(parts + 1)]
    return [end - start for start, end in pairwise(ends)]


class _Record:
    """Hands out aligned fields, one after another."""

    def __init__(self) -> None:
        self.nbytes = 0

    def add(self, shape: tuple[int, ...], dtype: torch.dtype, lane: int | None = None) -> Field:
        field = Field(self.nbytes, shape, dtype, lane)
        self.nbytes += -(-field.nbytes // ALIGNMENT) * ALIGNMENT
        return field

    def add_matrix(self, format: Format, rows: int, cols: int, has_bias: bool) -> MatrixLayout:
        scales, lane = format.scales_shape(rows, cols), 0 if format.has_zeros else None
        return MatrixLayout(
            format,
            rows,
            cols,
            codes=self.add(format.codes_shape(rows, cols), format.code_dtype),
            scales=self.add(scales, format.scale_dtype, lane) if format.scale_dtype else None,
            global_scale=self.add((), torch.float32) if format.has_global_scale else None,
            bias=self.add((rows,), torch.float32) if has_bias else None,
        )


def _lay_out_stripe(spec: ExpertSpec, start: int, size: int, slot_offset: int) -> StripeLayout:
    record = _Record()
    gate = record.add_matrix(spec.formats.gate, size, spec.hidden, spec.has_bias) if spec.activation.gated else None
    up = record.add_matrix(spec.formats.up, size, spec.hidden, spec.has_bias)
    down = record.add_matrix(spec.formats.down, spec.hidden, size, spec.has_bias)
    return StripeLayout(start, size, slot_offset, record.nbytes, gate, up, down)
