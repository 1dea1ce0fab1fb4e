"""Fills a host store through SGLang's own weight loaders, one tensor of one expert at a time.

The layer's parameters are empty placeholders. SGLang's loader cuts this rank's shard into a small staging tensor in
host memory, and from there it goes into the store, so no expert passes through the GPU or exists twice.
"""

import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch

from lsg_engine.adapter.checkpoints import Checkpoint, Piece, Unsupported
from lsg_engine.store import HostStore

_PROJECTION_OF_SHARD = {"w1": "gate", "w3": "up", "w2": "down"}


class Loader:
    """With a store of another format than the checkpoint's, plain weights are quantised as they arrive."""

    def __init__(self, layer: Any, checkpoint: Checkpoint, store: HostStore, on_load: Callable[[], None]) -> None:
        self.loaded: set[tuple[int, str, str]] = set()
        self._layer = layer
        self._checkpoint = checkpoint
        self.store = store
        self._on_load = on_load
        self._staging = threading.local()  # Some models load from several threads.
        self._needed = [piece for piece in checkpoint.pieces if piece.part not in (None, "check")]
        self._load_shard = layer._weight_loader_impl
        layer._weight_loader_impl = self._load_one

    @property
    def expected(self) -> int:
        return self.store.experts * 3 * len(self._needed)

    def register_parameters(self, weight_loader: Callable[..., None]) -> None:
        def load(
            param: Any, loaded_weight: torch.Tensor, weight_name: str, shard_id: str, *more: Any, **named: Any
        ) -> None:
            if (more[0] if more else named.get("expert_id")) is None:
                self._load_all(param, loaded_weight, lambda *staged: weight_loader(*staged, shard_id, *more, **named))
            else:
                weight_loader(param, loaded_weight, weight_name, shard_id, *more, **named)

        for piece in self._checkpoint.pieces:
            for matrix in ("w13", "w2"):
                dtype = self._checkpoint.format.code_dtype if piece.part == "codes" else torch.float32
                parameter: Any = torch.nn.Parameter(torch.empty(0, dtype=dtype), requires_grad=False)
                parameter.weight_loader, parameter.piece, parameter.matrix = load, piece, matrix
                self._layer.register_parameter(f"{matrix}_{piece.name}", parameter)

    def finish(self, allow_missing: bool) -> None:
        self._staging = threading.local()
        missing = next((key for key in self._all_keys() if key not in self.loaded), None)
        if missing and not allow_missing:
            expert, projection, name = missing
            raise Unsupported(f"the checkpoint gave no {name} for the {projection} projection of expert {expert}")

    def _all_keys(self) -> Iterator[tuple[int, str, str]]:
        for expert in range(self.store.experts):
            yield from ((expert, each, piece.name) for each in _PROJECTION_OF_SHARD.values() for piece in self._needed)

    def _load_one(
        self, param: Any, loaded_weight: torch.Tensor, weight_name: str, shard_id: str, expert_id: int
    ) -> None:
        self._on_load()
        piece: Piece = param.piece
        if piece.part is None:
            return
        if not piece.rows:
            staged = loaded_weight  # One value for the matrix, which every rank takes.
        else:
            staging = self._stage(param, loaded_weight)
            self._load_shard(staging, loaded_weight, _kind(piece), shard_id, 0)
            staged = staging.data[0].T if piece.transposed else staging.data[0]
            staged = staged if shard_id == "w2" else staged.chunk(2)[shard_id == "w3"]
        self._put(expert_id, _PROJECTION_OF_SHARD[shard_id], piece, staged)

    def _load_all(self, param: Any, loaded_weight: torch.Tensor, load: Callable[..., None]) -> None:
        """A tensor that holds every expert, with gate and up together."""
        self._on_load()
        config, piece = self._layer.moe_runner_config, param.piece
        interleaved = config.gemm1_alpha is not None and config.gate_up_interleaved
        for expert in range(self.store.experts if piece.part else 0):
            staging = self._stage(param, loaded_weight)
            staging.data.view(torch.uint8).zero_()  # A last rank's shard may be short.
            load(staging, loaded_weight[expert : expert + 1], f"{param.matrix}_{piece.name}")
            staged = staging.data[0]
            if param.matrix == "w2":
                self._put(expert, "down", piece, staged)
            else:
                gate, up = (staged[0::2], staged[1::2]) if interleaved else staged.chunk(2)
                self._put(expert, "gate", piece, gate)
                self._put(expert, "up", piece, up)

    def _stage(self, param: Any, like: torch.Tensor) -> Any:
        """A parameter as SGLang would have made it, for one expert."""
        key = f"{param.matrix} {param.piece.name} {like.dtype}"
        if not hasattr(self._staging, key):
            spec, piece = self.store.spec, param.piece
            rows, cols = (spec.hidden, spec.intermediate) if param.matrix == "w2" else (spec.intermediate, spec.hidden)
            shape = [
                -(-rows // (piece.rows or rows)) * (2 if param.matrix == "w13" else 1),
                -(-cols // (piece.cols or cols)),
            ]
            shape = shape[:1] if piece.part == "bias" else shape[::-1] if piece.transposed else shape
            staging: Any = torch.nn.Parameter(
                torch.empty(1, *shape, dtype=like.dtype, device="cpu"), requires_grad=False
            )
            staging.is_transposed, staging.quant_method = piece.transposed, "group" if piece.cols else "channel"
            setattr(self._staging, key, staging)
        return getattr(self._staging, key)

    def _put(self, expert: int, projection: str, piece: Piece, staged: torch.Tensor) -> None:
        tensor, format = piece.convert(staged), self.store.spec.format
        if piece.part == "check":
            return
        assert piece.part
        if piece.part == "codes" and tensor.is_floating_point() != self._checkpoint.format.code_dtype.is_floating_point:
            raise Unsupported(
                f"expert {expert} is {tensor.dtype}, unlike the layer's {format.name}. If it is a shared expert, "
                "add --disable-shared-experts-fusion"
            )
        quantise = piece.part == "codes" and format != self._checkpoint.format
        for part, value in (vars(format.quantize(tensor)) if quantise else {piece.part: tensor}).items():
            if value is not None:
                self.store.write_part(expert, projection, part, value)
        self.loaded.add((expert, projection, piece.name))


def _kind(piece: Piece) -> str:
    """SGLang's loader tells what a tensor is by a word in its name."""
    return "weight" if piece.part == "codes" else "scale"
