"""What an expert is: its shape, its number formats, its activation and its weights."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

import torch

from lsg_engine.formats.base import Format
from lsg_engine.formats.base import Matrix as Matrix

ActivationKind = Literal[
    "silu", "gelu", "gelu_tanh", "swiglu_oai", "silu_then_clamp", "clamp_then_silu", "relu2", "situ"
]
# Native code numbers the kinds in this order.
ACTIVATION_KINDS: tuple[ActivationKind, ...] = get_args(ActivationKind)
UNGATED_KINDS = ("silu", "gelu", "gelu_tanh", "relu2")


@dataclass(frozen=True)
class Activation:
    """How the gate's output g and the up projection's output u combine, with L the limit.

    silu, gelu, gelu_tanh:  f(g) * u, or f(u) for experts without a gate
    relu2:                  the same, where f(x) is max(x, 0) squared
    swiglu_oai:             min(g, L) * sigmoid(alpha * min(g, L)) * (clamp(u, -L, L) + 1)
    silu_then_clamp:        min(silu(g), L) * clamp(u, -L, L)
    clamp_then_silu:        silu(min(g, L)) * clamp(u, -L, L)
    situ:                   alpha * tanh(g / alpha) * sigmoid(g) * L * tanh(u / L)
    """

    kind: ActivationKind = "silu"
    alpha: float = 1.0
    limit: float = math.inf
    gated: bool = True

    def __post_init__(self) -> None:
        if self.kind not in ACTIVATION_KINDS:
            raise ValueError(f"unknown activation {self.kind!r}; known: {', '.join(ACTIVATION_KINDS)}")
        if not self.gated and self.kind not in UNGATED_KINDS:
            raise ValueError(f"the activation {self.kind} needs a gate")


class Formats(NamedTuple):
    """The format of each of an expert's matrices. Experts without a gate repeat up's format."""

    gate: Format
    up: Format
    down: Format

    @property
    def name(self) -> str:
        """Each distinct format once, such as gguf-q4_k+gguf-q6_k."""
        return "+".join(dict.fromkeys(format.name for format in self))


@dataclass(frozen=True)
class ExpertSpec:
    """What all experts of a layer share. `intermediate` is this rank's share, and `dtype` is the activations' type."""

    hidden: int
    intermediate: int
    formats: Formats
    activation: Activation = field(default_factory=Activation)
    has_bias: bool = False
    dtype: torch.dtype = torch.bfloat16

    def __post_init__(self) -> None:
        if self.dtype not in (torch.bfloat16, torch.float16):
            raise ValueError(f"activations must be bfloat16 or float16, not {self.dtype}")
        widths = (("hidden", self.hidden), ("hidden", self.hidden), ("intermediate", self.intermediate))
        for format, (name, size) in zip(self.formats, widths, strict=True):
            if size <= 0 or size % format.column_multiple:
                raise ValueError(
                    f"{format.name} experts need a positive {name} size that is a multiple of "
                    f"{format.column_multiple}, not {size}"
                )

    @classmethod
    def uniform(cls, hidden: int, intermediate: int, format: Format, *more: Any, **named: Any) -> ExpertSpec:
        """Experts whose matrices all have one format."""
        return cls(hidden, intermediate, Formats(format, format, format), *more, **named)

    def format_of(self, projection: str) -> Format:
        return self.formats[Formats._fields.index(projection)]

    @property
    def projections(self) -> tuple[str, ...]:
        return ("gate", "up", "down") if self.activation.gated else ("up", "down")

    def checked_batch(
        self, x: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """A batch as native code reads it: contiguous, with int32 ids and float32 weights."""
        if x.dtype != self.dtype or ids.dim() != 2 or x.shape != (len(ids), self.hidden) or weights.shape != ids.shape:
            raise ValueError(
                f"expected {self.dtype} rows of {self.hidden} with ids and weights for each, not {x.dtype} "
                f"{tuple(x.shape)}, {tuple(ids.shape)} and {tuple(weights.shape)}"
            )
        return x.contiguous(), ids.int().contiguous(), weights.float().contiguous()


@dataclass(frozen=True)
class ExpertWeights:
    """`gate` and `up` are [intermediate, hidden]; `down` is [hidden, intermediate]. Some experts have no gate."""

    gate: Matrix | None
    up: Matrix
    down: Matrix
