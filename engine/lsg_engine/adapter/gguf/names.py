"""Finds each parameter's tensors in a GGUF file, by the table in names.yaml, and notices the tensors that are left."""

import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import torch
import yaml
from lsg_gguf import Model, Tensor

from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.adapter.gguf import changes

_TABLE = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
_IN_LAYER = re.compile(r"model\.(?:layers\.(?P<number>\d+)|decoder)\.(?:self_attn\.)?(?P<key>.+)")
_IN_BLOCK = re.compile(r"blk\.(\d+)\.(.+)")
_MOST_NAMED = 5


class Source(NamedTuple):
    """A parameter's tensors, and the changes that undo the converter's."""

    tensors: tuple[Tensor, ...]
    config: Any
    rows: changes.Order | None = None
    columns: changes.Order | None = None
    values: changes.Values | None = None

    def row_order(self, count: int) -> torch.Tensor:
        return self._order(self.rows, count)

    def column_order(self, count: int) -> torch.Tensor:
        return self._order(self.columns, count)

    def misfit(self, parameter: str) -> Unsupported:
        shapes = " and ".join(f"{tensor.name} {list(tensor.shape)}" for tensor in self.tensors)
        return Unsupported(f"the shape of {shapes} does not suit {parameter}, which follows the file's own metadata")

    def _order(self, change: changes.Order | None, count: int) -> torch.Tensor:
        places = torch.arange(count, device="cpu")
        return change(self.config, places) if change else places


class Names:
    """`config` is the model's. A draft head is the model that runs the file's first block after the last layer."""

    def __init__(self, file: Model, config: Any, is_draft_head: bool) -> None:
        self._file, self._config = file, config
        self._family = _TABLE["families"][file.architecture]
        self._layer_table = _TABLE["layer"] | self._family.get("layer", {})
        self._used: set[str] = set()
        metadata = file.metadata
        self._blocks = metadata[f"{file.architecture}.block_count"]
        self._layers = self._blocks - metadata.get(f"{file.architecture}.nextn_predict_layers", 0)
        self._draft_block = self._layers if is_draft_head else None
        if is_draft_head and f"blk.{self._layers}.nextn.eh_proj.weight" not in file.tensors:
            raise Unsupported(f"{Path(file.files[0]).name} has no draft head. Leave out --speculative-algorithm.")

    def knows(self, parameter: str) -> bool:
        return bool(self._ways(parameter))

    def source_of(self, parameter: str) -> Source:
        if not (ways := self._ways(parameter)):
            raise Unsupported(f"the bundled engine cannot tell which tensor of a GGUF file makes {parameter}")
        tensors = self.take(parameter, *ways)
        patterns = self._family.get("changes", {}).items()
        named = dict(next((named for pattern, named in patterns if fnmatchcase(parameter, pattern)), {}))
        if named.pop("unless", None) == _place(tensors[0].name)[1]:
            named = {}
        return Source(tensors, self._config, **{kind: getattr(changes, name) for kind, name in named.items()})

    def take(self, parameter: str, *ways: Collection[str]) -> tuple[Tensor, ...]:
        """The tensors of the first way that the file has in full."""
        tensors = self._file.tensors
        for way in ways:
            if all(name in tensors for name in way):
                self._used.update(way)
                return tuple(tensors[name] for name in way)
        nearest = max(ways, key=lambda way: sum(name in tensors for name in way))
        lacking = next(name for name in nearest if name not in tensors)
        raise Unsupported(f"the GGUF file has no tensor {lacking}, which {parameter} needs")

    def block_of(self, name: str) -> int:
        """The block that holds the tensors of a module or a parameter inside a layer."""
        found = _IN_LAYER.fullmatch(name)
        assert found
        return int(found["number"]) if self._draft_block is None else self._draft_block

    def refuse_leftovers(self, is_whole_model: bool) -> None:
        """Call this last. A stage or a draft head answers only for its own blocks, and nothing for a draft's."""
        own = {_place(name)[0] for name in self._used} - {None}
        spare = {*_TABLE["spare"], *self._family.get("spare", ())}
        if not is_whole_model:
            spare |= {f"{name}.weight" for ways in _TABLE["model"].values() for name in ways}
        others = range(self._layers if is_whole_model else 0, self._blocks)

        def is_left(name: str) -> bool:
            block, rest = _place(name)
            return name not in self._used and rest not in spare and (block in own or block not in others)

        if left := list(filter(is_left, self._file.tensors)):
            more = f" and {len(left) - _MOST_NAMED} more" * (len(left) > _MOST_NAMED)
            raise Unsupported(
                f"the GGUF file has {', '.join(left[:_MOST_NAMED])}{more}, which SGLang's model has no place for"
            )

    def _ways(self, parameter: str) -> list[list[str]]:
        table: Mapping[str, list[str]] = _TABLE["model"]
        prefix = ""
        if inside := _IN_LAYER.fullmatch(parameter):
            table, prefix, parameter = self._layer_table, f"blk.{self.block_of(parameter)}.", inside["key"]
        elif self._draft_block is not None:
            table, prefix = _TABLE["draft_head"], f"blk.{self._draft_block}."
        key = parameter.removesuffix(".weight").removesuffix(".bias")
        ending = parameter.removeprefix(key)
        return [[f"{prefix}{name}{ending}" for name in way.split()] for way in table.get(key, ())]


def _place(tensor: str) -> tuple[int | None, str]:
    """A tensor's block, and the rest of its name."""
    found = _IN_BLOCK.match(tensor)
    return (int(found[1]), found[2]) if found else (None, tensor)
