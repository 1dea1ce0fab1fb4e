"""Makes room for a rank's share of each linear layer, embedding and LM head, and plans the reads that fill it."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from lsg_gguf import Tensor
from sglang.srt.layers.linear import LinearBase, QKVParallelLinear, ReplicatedLinear, RowParallelLinear
from sglang.srt.layers.quantization.unquant import UnquantizedLinearMethod
from sglang.srt.layers.vocab_parallel_embedding import VocabParallelEmbedding

from lsg_engine import memory
from lsg_engine.adapter.gguf import reading
from lsg_engine.adapter.gguf.names import Source
from lsg_engine.adapter.gguf.packed import PackedMatrix, PackedMethod, Part, stand_in
from lsg_engine.formats import Format
from lsg_engine.formats.base import Matrix
from lsg_engine.formats.gguf.blocks import GgufFormat
from lsg_engine.runtime import Runtime

VOCABULARY_LAYERS = (VocabParallelEmbedding, torch.nn.Embedding)
_BAND_BYTES = 1 << 19  # Each reader holds a few bands at a time.
_PADDING = -1


def can_stay_packed(layer: Any) -> bool:
    """Whether it is a linear layer that is only ever called. Routers, gates and convolutions are also read directly."""
    if isinstance(layer, torch.nn.Linear):
        return layer.out_features > 1
    if isinstance(layer, ReplicatedLinear):
        return isinstance(layer.quant_method, PackedMethod)
    return isinstance(layer, LinearBase) and layer.weight.dim() == 2  # gpt-oss gives its attention no quantisation.


class DenseLayers:
    def __init__(self, runtime: Runtime, dtype: torch.dtype) -> None:
        self.reads: list[reading.Read] = []
        self.packed: list[PackedMatrix] = []
        self._runtime, self._dtype = runtime, dtype
        self._vocabularies: dict[tuple[str, bytes], Any] = {}

    def take(self, name: str, layer: Any, source: Source) -> None:
        """Gives the layer a weight that `reads` will fill."""
        shape = _whole_shape(layer)
        found = sum(tensor.shape[0] for tensor in source.tensors), *{tensor.shape[1:] for tensor in source.tensors}
        if found != (shape[0], shape[1:]):
            raise source.misfit(name)
        own = _own_rows(layer, shape[0])
        rows = torch.where(own == _PADDING, own, source.row_order(shape[0])[own])
        columns = source.column_order(shape[1])[_own_columns(layer)]
        if not isinstance(layer, VOCABULARY_LAYERS):
            _give(layer, self._weight(source.tensors, rows, columns, PackedMethod.WEIGHT_DTYPE))
            return
        key = source.tensors[0].name, rows.numpy().tobytes()  # A tied LM head is the embedding itself.
        if key not in self._vocabularies:
            self._vocabularies[key] = self._weight(source.tensors, rows, columns, self._dtype)
        _give(layer, self._vocabularies[key])

    def take_as_plain(self, layer: Any) -> None:
        """Gives a linear layer the weight that it would have without quantisation, for its own loader to fill."""
        weight = torch.nn.Parameter(torch.empty(len(layer.weight), _whole_shape(layer)[1], dtype=self._dtype), False)
        vars(weight).update(vars(layer.weight))
        _give(layer, weight)

    def leave_empty(self, layer: Any) -> None:
        """For an embedding or an LM head that this stage never runs, or that a draft will get from its target."""
        layer.weight, layer.quant_method = stand_in(len(layer.weight), self._dtype), PackedMethod()

    def _weight(
        self, tensors: tuple[Tensor, ...], rows: torch.Tensor, columns: torch.Tensor, stand_in_dtype: torch.dtype
    ) -> Any:
        """`rows` and `columns` are the layer's own, by their places in the joined `tensors`."""
        formats = [reading.format_of(tensor, self._dtype) for tensor in tensors]
        ends = torch.tensor([tensor.shape[0] for tensor in tensors], device="cpu").cumsum(0)
        owners = torch.bucketize(rows, ends, right=True)
        kept = _whole_blocks(columns, math.lcm(*(tensor.type.block_weights for tensor in tensors)))
        groups = _by_format(owners, formats)
        parts = []
        for format, group in groups:
            parts.append(part := Part(format, _zeroed(format, len(group), kept.width)))
            for number, tensor in enumerate(tensors):
                places = ((owners[group] == number) & (rows[group] != _PADDING)).nonzero().flatten()
                in_tensor = rows[group][places] - (ends[number] - tensor.shape[0])
                self.reads += _band_reads(tensor, in_tensor, kept, part, places)
        if not any(isinstance(format, GgufFormat) for format in formats):
            return torch.nn.Parameter(parts[0].matrix.codes, requires_grad=False)
        order = torch.cat([group for _, group in groups]).argsort()
        moves = (_unless_in_order(kept.inputs, kept.width), _unless_in_order(order, len(order)))
        self.packed.append(PackedMatrix(parts, kept.width, *moves, self._dtype, self._runtime))
        return stand_in(len(rows), stand_in_dtype, self.packed[-1])


def _give(layer: Any, weight: Any) -> None:
    layer.weight = weight
    if packed := getattr(weight, "packed", None):
        layer.packed, layer.quant_method = packed, PackedMethod()
        if type(layer) is torch.nn.Linear:  # torch's own layers ask no method.
            vars(layer)["forward"] = partial(layer.quant_method.apply, layer)
        elif hasattr(layer, "embed_scale"):  # Gemma's embedding
            layer.forward = lambda ids: packed.rows(ids.long()) * layer.embed_scale
    elif isinstance(layer, LinearBase):
        layer.quant_method = UnquantizedLinearMethod()


def _whole_shape(layer: Any) -> tuple[int, int]:
    """The shape of the layer's matrix on all ranks together."""
    if isinstance(layer, QKVParallelLinear):  # Its own size counts keys and values again for each rank that has them.
        keys_and_values = layer.total_num_kv_heads * (layer.head_size + layer.v_head_size)
        return layer.total_num_heads * layer.head_size + keys_and_values, layer.input_size
    if isinstance(layer, LinearBase):
        return layer.output_size, layer.input_size
    return getattr(layer, "num_embeddings", len(layer.weight)), layer.weight.shape[1]


def _own_rows(layer: Any, count: int) -> torch.Tensor:
    """The rows that this rank holds. The layer's own loader picks them, out of a matrix of row numbers."""
    numbers = torch.arange(count, device="cpu")
    if isinstance(layer, RowParallelLinear | torch.nn.Embedding | torch.nn.Linear):
        return numbers
    picked: Any = torch.zeros((len(layer.weight), 1), dtype=torch.int64, device="cpu")
    picked.output_dim = 0
    layer.weight.weight_loader(picked, numbers[:, None] + 1)  # It pads with zeros.
    return torch.as_tensor(picked.flatten() - 1, device="cpu")


def _own_columns(layer: Any) -> slice:
    if not isinstance(layer, RowParallelLinear) or layer.tp_group is None:
        return slice(None)
    first = layer.tp_group.rank_in_group * layer.input_size_per_partition
    return slice(first, first + layer.input_size_per_partition)


class _Kept(NamedTuple):
    """The `blocks` of `block` columns each that a rank keeps of a row, and the place among them of each own column."""

    blocks: torch.Tensor
    block: int
    inputs: torch.Tensor

    @property
    def width(self) -> int:
        return len(self.blocks) * self.block


def _whole_blocks(columns: torch.Tensor, block: int) -> _Kept:
    """A block that two ranks share is kept by both, and each multiplies the other's columns by zero."""
    blocks = list(dict.fromkeys((columns // block).tolist()))
    kept = torch.tensor(blocks, device="cpu")
    places = torch.zeros(max(blocks) + 1, dtype=torch.int64, device="cpu")
    places[kept] = torch.arange(len(blocks), device="cpu")
    return _Kept(kept, block, places[columns // block] * block + columns % block)


def _by_format(owners: torch.Tensor, formats: list[Format]) -> list[tuple[Format, torch.Tensor]]:
    """The layer's rows in groups of one format. `owners` has each row's tensor, and `formats` each tensor's format."""
    kinds = torch.tensor([formats.index(format) for format in formats], device="cpu")[owners]
    runs, lengths = kinds.unique_consecutive(return_counts=True)  # type: ignore[no-untyped-call]
    if len(runs) <= len(formats):
        groups = torch.arange(len(owners), device="cpu").split_with_sizes(lengths.tolist())
        return [(formats[kind], group) for kind, group in zip(runs.tolist(), groups, strict=True)]
    return [(formats[kind], (kinds == kind).nonzero().flatten()) for kind in dict.fromkeys(runs.tolist())]


def _unless_in_order(places: torch.Tensor, count: int) -> torch.Tensor | None:
    return None if places.tolist() == list(range(count)) else places.to(torch.get_default_device())


def _zeroed(format: Format, rows: int, cols: int) -> Matrix:
    """On the model's device. Zeros are valid blocks of every type, so padding and dummy weights need nothing more."""

    def plane(shape: tuple[int, int], dtype: torch.dtype) -> torch.Tensor:
        if torch.get_default_device().type != "cpu":
            return torch.zeros(shape, dtype=dtype)
        return memory.allocate(math.prod(shape) * dtype.itemsize).view(dtype).view(shape)

    scales = plane(format.scales_shape(rows, cols), format.scale_dtype) if format.scale_dtype else None
    return Matrix(plane(format.codes_shape(rows, cols), format.code_dtype), scales)


def _band_reads(
    tensor: Tensor, rows: torch.Tensor, kept: _Kept, part: Part, places: torch.Tensor
) -> Iterator[reading.Read]:
    """Each read takes those of the tensor's `rows` that lie in one band of the file to their `places` in the part."""
    rows, order = rows.sort()
    bands = list(Counter((rows // max(1, _BAND_BYTES // reading.row_bytes(tensor))).tolist()).values())
    for own, to in zip(rows.split_with_sizes(bands), places[order].split_with_sizes(bands), strict=True):
        yield partial(_read_band, tensor, own, kept, part, to)


def _read_band(tensor: Tensor, rows: torch.Tensor, kept: _Kept, part: Part, places: torch.Tensor) -> None:
    first = int(rows[0])
    band = reading.read_rows(tensor, first, int(rows[-1]) - first + 1).index_select(0, rows - first)
    if kept.blocks.tolist() != list(range(count := tensor.shape[1] // kept.block)):
        band = band.view(len(band), count, -1).index_select(1, kept.blocks).flatten(1)
    read = part.format.split(band) if isinstance(part.format, GgufFormat) else Matrix(reading.decoded(tensor, band))
    for plane, values in ((part.matrix.codes, read.codes), (part.matrix.scales, read.scales)):
        if plane is not None and values is not None:
            plane.index_copy_(0, places.to(plane.device), values.to(plane.device, plane.dtype))
