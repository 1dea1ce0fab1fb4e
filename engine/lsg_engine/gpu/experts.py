"""Launches the Triton kernels for one layout of experts."""

import math
from importlib import import_module
from typing import Any, NamedTuple

import torch

from lsg_engine.gpu import kernels
from lsg_engine.layout import ExpertLayout
from lsg_engine.spec import ACTIVATION_KINDS

_WHOLE = 1 << 24  # A block that no matrix outgrows.


class Tile(NamedTuple):
    pairs: int
    rows: int
    width: int
    warps: int
    stages: int


# Gate and up, then down. Each fits the 99 KB of shared memory of the smallest cards.
DECODE_TILES = Tile(16, 32, 128, 4, 4), Tile(16, 32, 128, 4, 4)
PREFILL_TILES = Tile(64, 64, 64, 4, 3), Tile(64, 128, 64, 4, 3)


class Batch(NamedTuple):
    """`order` lists the pairs by expert. `inner` and `pair_out` have a row a pair; `pair_out` gets the results."""

    x: torch.Tensor
    weights: torch.Tensor
    order: torch.Tensor
    inner: torch.Tensor
    pair_out: torch.Tensor


class GpuExperts:
    def __init__(self, layout: ExpertLayout, device: torch.device) -> None:
        self._layout = layout
        spec, format = layout.spec, layout.spec.format
        table = [
            [each.start, each.size]
            + [
                each.slot_offset + (part.offset if part else 0)
                for m in (each.gate, each.up, each.down)
                for part in m.parts
            ]
            for each in layout.fragments
        ]
        self._table = torch.tensor(table, dtype=torch.int32, device=device)
        self.constants: dict[str, Any] = {
            "DECODE": import_module(f"lsg_engine.formats.{format.name}.gpu").decode,
            "BLOCKS": (format.block_rows or _WHOLE, format.block_cols or _WHOLE, format.scale_dtype == torch.float16),
            "GLOBAL_SCALE": format.has_global_scale,
            "BIAS": spec.has_bias,
            "SLOT_BYTES": layout.nbytes,
            "HIDDEN": spec.hidden,
            "INNER": spec.intermediate,
            "ALIGN": math.gcd(32, *(each.size for each in layout.fragments)),
        }

    def batch(self, x: torch.Tensor, weights: torch.Tensor, order: torch.Tensor) -> Batch:
        spec, pairs = self._layout.spec, weights.numel()
        return Batch(x, weights, order, x.new_empty((pairs, spec.intermediate)), x.new_empty((pairs, spec.hidden)))

    def run(self, batch: Batch, slots: torch.Tensor, blocks: torch.Tensor, tiles: tuple[Tile, Tile]) -> None:
        """Computes the pairs of `blocks` [count, 3], whose experts lie in `slots`."""
        spec, fragments = self._layout.spec, self._layout.fragments
        where = slots, self._table, blocks, batch.order
        activation = spec.activation
        grid = -(-max(each.size for each in fragments) // tiles[0].rows), len(blocks), len(fragments)
        kernels.gate_and_up[grid](
            batch.x,
            batch.inner,
            *where,
            batch.weights.shape[1],
            activation.alpha,
            min(activation.limit, 3e38),
            KIND=ACTIVATION_KINDS.index(activation.kind),
            **self._options(tiles[0]),
        )
        kernels.down[-(-spec.hidden // tiles[1].rows), len(blocks)](
            batch.inner, batch.pair_out, *where, batch.weights, FRAGMENTS=len(fragments), **self._options(tiles[1])
        )

    def _options(self, tile: Tile) -> dict[str, Any]:
        shape = {"PAIRS": tile.pairs, "ROWS": tile.rows, "WIDTH": tile.width}
        return {**self.constants, **shape, "num_warps": tile.warps, "num_stages": tile.stages}
