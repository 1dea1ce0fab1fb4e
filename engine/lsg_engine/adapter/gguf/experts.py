"""A MoE layer whose experts come from a GGUF file. Each matrix goes into the store in the type that it has there."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from lsg_gguf import Tensor

from lsg_engine import copier
from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.adapter.gguf import reading
from lsg_engine.adapter.gguf.names import Names, Source
from lsg_engine.adapter.method import ExpertsMethod
from lsg_engine.adapter.session import Session
from lsg_engine.adapter.variants import activation_of
from lsg_engine.formats.gguf.blocks import GgufFormat
from lsg_engine.spec import ExpertSpec, Formats

_LEAST_SHARE = 32  # A rank's channels are a multiple of this, even if down's type has no blocks.
_READ_BYTES = 16 << 20


class _Stack(NamedTuple):
    """One projection of all experts. Its rows begin at `first_row` of each of the tensor's matrices."""

    tensor: Tensor
    first_row: int = 0
    bias: Tensor | None = None


class GgufExperts(ExpertsMethod):
    """A `resident` layer has every expert in a slot, since SGLang has no kernels for these types."""

    def __init__(self, session: Session, resident: bool) -> None:
        super().__init__(session)
        self.resident = resident
        self.loaded: set[tuple[int, str]] = set()
        self.updated = False

    def create_weights(self, layer: Any, *_: Any, **__: Any) -> None:
        """Does nothing, since a layer's name in the model is not known yet. `take` follows."""

    def take(self, name: str, layer: Any, names: Names) -> None:
        """Finds the layer's tensors, and makes its store."""
        self._stacks = _stacks_of(name, layer, names)
        formats = Formats(*(reading.format_of(stack.tensor, layer.params_dtype) for stack in self._stacks.values()))
        self._channels = _own_channels(self._stacks["down"].tensor, layer.moe_tp_rank, layer.moe_tp_size)
        self._first_expert = layer.moe_ep_rank * layer.num_local_experts
        self._adds_last_bias = layer.moe_tp_rank == 0
        activation = activation_of(layer.moe_runner_config)
        spec = ExpertSpec(
            layer.hidden_size, len(self._channels), formats, activation, layer.with_bias, layer.params_dtype
        )
        self.store = self._session.new_store(spec, layer.num_local_experts)
        self._session.add(self, self.resident, layer.intermediate_size_per_partition / spec.intermediate)

    @property
    def expected(self) -> int:
        return self.store.experts * len(self._stacks)

    def reads(self) -> Iterator[reading.Read]:
        for projection, stack in self._stacks.items():
            step = max(1, _READ_BYTES * stack.tensor.shape[0] // stack.tensor.nbytes)
            for first in range(0, self.store.experts, step):
                yield partial(self._read, projection, range(first, min(first + step, self.store.experts)))
            if stack.bias and (projection != "down" or self._adds_last_bias):
                yield partial(self._read_bias, projection, stack.bias)

    def process_weights_after_loading(self, layer: Any = None) -> None:
        if self._forward is None:
            self._forward = self._session.add_layer(self.store)

    def _read(self, projection: str, experts: range) -> None:
        (tensor, first_row, _), format = self._stacks[projection], self.store.spec.format_of(projection)
        is_down, height = projection == "down", tensor.shape[1]
        top = (self._first_expert + experts.start) * height + first_row + (0 if is_down else self._channels.start)
        left = self._channels.start if is_down else 0
        if isinstance(format, GgufFormat):
            self._read_blocks(tensor, format, projection, experts, top, left)
        else:
            rows, cols = self.store.places(projection, "codes").shape
            for number, expert in enumerate(experts):
                values = reading.decoded(tensor, reading.read_rows(tensor, top + number * height, rows))
                self.store.write_part(expert, projection, "codes", values[:, left : left + cols])
        self.loaded.update((expert, projection) for expert in experts)

    def _read_blocks(
        self, tensor: Tensor, format: GgufFormat, projection: str, experts: range, top: int, left: int
    ) -> None:
        """`top` is the first expert's first row in the tensor, and `left` is this rank's first column."""
        row_bytes, is_down = reading.row_bytes(tensor), projection == "down"
        with open(tensor.file, "rb", buffering=0) as file:  # Linux reads ahead for each open file by itself.
            for stripe, records in zip(self.store.layout.stripes, self.store.stripes, strict=True):
                offset = tensor.offset + (top + (0 if is_down else stripe.start)) * row_bytes
                matrices = getattr(stripe, projection).view(records[experts.start : experts.stop])
                first_column = left + (stripe.start if is_down else 0)
                strides = tensor.shape[1] * row_bytes, row_bytes
                if not copier.read_blocks(file.fileno(), offset, strides, first_column, format, matrices):
                    raise reading.cut_short(tensor)

    def _read_bias(self, projection: str, tensor: Tensor) -> None:
        biases = reading.read_values(tensor)[self._first_expert :]
        own = biases if projection == "down" else biases[:, self._channels.start : self._channels.stop]
        for expert in range(self.store.experts):
            self.store.write_part(expert, projection, "bias", own[expert])


def _stacks_of(name: str, layer: Any, names: Names) -> dict[str, _Stack]:
    block, width = f"blk.{names.block_of(name)}", layer.intermediate_size_per_partition * layer.moe_tp_size

    def take(*ways: str, shape: tuple[int, ...]) -> Tensor:
        (tensor,) = names.take(name, *([f"{block}.ffn_{way}"] for way in ways))
        rows = shape[0] * (2 if "gate_up" in tensor.name else 1)
        if tuple(tensor.shape) != (layer.num_experts, rows, *shape[1:]):
            raise Source((tensor,), None).misfit(name)
        return tensor

    stacks = {}
    for projection in Formats._fields:
        is_down = projection == "down"
        shape = (layer.hidden_size, width) if is_down else (width, layer.hidden_size)
        tensor = take(f"{projection}_exps.weight", *([] if is_down else ["gate_up_exps.weight"]), shape=shape)
        bias = take(f"{projection}_exps.bias", shape=shape[:1]) if layer.with_bias else None
        stacks[projection] = _Stack(tensor, tensor.shape[1] - width if projection == "up" else 0, bias)
    return stacks


def _own_channels(down: Tensor, rank: int, ranks: int) -> range:
    """Ranks share out whole blocks of down's rows. If some ranks must have one more, the first ones do."""
    width, unit = down.shape[-1], math.lcm(down.type.block_weights, _LEAST_SHARE)
    least, extra = divmod(units := math.ceil(width / unit), ranks)
    if not least:
        raise Unsupported(
            f"{ranks} ranks cannot share {down.name}, since a row of it is only {units} of {down.type.name}'s blocks. "
            "Share out whole experts with --ep-size, or layers with --pp-size."
        )
    start, stop = (unit * (each * least + min(each, extra)) for each in (rank, rank + 1))
    return range(start, min(stop, width))
