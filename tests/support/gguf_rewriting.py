"""Copies of a GGUF file with other tensors."""

import itertools
from typing import NamedTuple

import gguf
import torch
from lsg_engine.formats.gguf import GGUF_FORMATS

from tests.support.gguf_blocks import random_rows

_FLOATS = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
_FEW = 8  # Routers, biases and convolutions have no more rows or columns than this in the small models.


class Stored(NamedTuple):
    """`rows` are bytes, in the tensor's shape but for its last dimension."""

    type: str
    rows: torch.Tensor

    @classmethod
    def of(cls, values, type="F32"):
        return cls(type, values.to(_FLOATS[type]).contiguous().view(torch.uint8))

    @property
    def values(self):
        if self.type in _FLOATS:
            return self.rows.view(_FLOATS[self.type]).float()
        return torch.from_numpy(gguf.dequantize(self.rows.numpy(), gguf.GGMLQuantizationType[self.type]))


def is_weight_matrix(values):
    return values.dim() > 1 and min(values.shape[-2:]) > _FEW


def tensors_of(path):
    tensors = gguf.GGUFReader(path).tensors
    return {each.name: Stored(each.tensor_type.name, torch.tensor(each.data).view(torch.uint8)) for each in tensors}


def rewrite(original, path, tensors):
    """Writes a file with the original's metadata and these tensors."""
    fields = {name: field for name, field in gguf.GGUFReader(original).fields.items() if not name.startswith("GGUF.")}
    writer = gguf.GGUFWriter(path, fields.pop("general.architecture").contents())
    for name, field in fields.items():
        writer.add_key_value(name, field.contents(), *field.types)
    for name, stored in tensors.items():
        writer.add_tensor(name, stored.rows.numpy(), raw_dtype=gguf.GGMLQuantizationType[stored.type])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def in_types(tensors, *types, **by_name):
    """The matrices get random weights in each of the `types` in turn, or in the type of a part of their name."""
    turns = itertools.cycle(types)

    def retyped(name, stored):
        values = stored.values
        named = next((type for part, type in by_name.items() if part in name), None)
        if not (named or is_weight_matrix(values)):
            return stored
        if (type := named or next(turns)) in _FLOATS:
            return Stored.of(values, type)
        if values.shape[-1] % GGUF_FORMATS[type].block_cols:
            type = "Q8_0"
        rows = random_rows(GGUF_FORMATS[type], values[..., 0].numel(), values.shape[-1], values.std().item())
        return Stored(type, rows.view(*values.shape[:-1], -1))

    return {name: retyped(name, stored) for name, stored in tensors.items()}
