"""A GGUF model: the headers of all its shards."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lsg_gguf.errors import GgufError, damaged, quoted
from lsg_gguf.header import Source, Tensor, read_header
from lsg_gguf.hub import Remote, locate
from lsg_gguf.local import local_sources
from lsg_gguf.names import hub_name
from lsg_gguf.tensor_types import check_served

_SHARDS_AT_ONCE = 8


@dataclass(frozen=True)
class Model:
    """`name` is as the user gave it. `commit` is set if the files are only on the hub, and their paths are then its."""

    name: str
    files: tuple[Path, ...]
    metadata: Mapping[str, Any]
    tensors: Mapping[str, Tensor]
    commit: str | None = None

    @property
    def architecture(self) -> str:
        """llama.cpp's name for the family."""
        return str(self.metadata.get("general.architecture", ""))


def read_model(
    name: str | Path, revision: str | None = None, *, offline: bool = False, cache: str | None = None
) -> Model:
    """Reads no weights. `name` is the path of any shard, or owner/repo:QUANT.

    With `offline`, the hub is not asked. `cache` takes the place of the hub's cache, as SGLang's --download-dir does.
    """
    place = _place(str(name), revision, offline, cache)
    if isinstance(place, Remote):
        return _joined(str(name), place.sources(), place.commit)
    return _joined(str(name), local_sources(place), None)


def download(name: str | Path, revision: str | None = None, *, cache: str | None = None) -> Path:
    """The first shard on this host. Fetches that quant's files alone, if they are not here yet."""
    place = _place(str(name), revision, False, cache)
    return place.download(revision, cache) if isinstance(place, Remote) else local_sources(place)[0].path


def check_types(model: Model) -> None:
    """Refuses by name each type of tensor that the engine has no format for."""
    check_served(model.name, {tensor.type for tensor in model.tensors.values()})


def _place(name: str, revision: str | None, offline: bool, cache: str | None) -> Path | Remote:
    on_hub = hub_name(name)
    return locate(on_hub, revision, offline, cache) if on_hub else Path(os.path.expanduser(name)).absolute()


def _joined(name: str, sources: list[Source], commit: str | None) -> Model:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_SHARDS_AT_ONCE if commit else 1) as pool:
        headers = list(pool.map(read_header, sources))
    tensors: dict[str, Tensor] = {}
    for index, (source, (metadata, own)) in enumerate(zip(sources, headers, strict=True)):
        number, count = metadata.get("split.no", 0), metadata.get("split.count") or 1
        if (number, count) != (index, len(sources)):
            if not (isinstance(number, int) and isinstance(count, int)):
                raise damaged(source.path, "its shard number is not a number")
            message = f"{source.path} is shard {number + 1} of {count}, but its name does not say so"
            raise GgufError(message, f"its name must end in -{number + 1:05}-of-{count:05}.gguf, beside the others")
        for tensor in own:
            if tensors.setdefault(tensor.name, tensor) is not tensor:
                raise damaged(source.path, f"the tensor {quoted(tensor.name)} comes twice")
    metadata = headers[0][0]
    if len(sources) > 1 and any(each.get("split.tensors.count", len(tensors)) != len(tensors) for each, _ in headers):
        raise GgufError(f"the shards of {name} are not of one model", "download all of them again")
    return Model(name, tuple(source.path for source in sources), metadata, tensors, commit)
