"""Tells a GGUF model by its name, and what a config says of one. `gguf` reads the file itself."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lsgctl.checkpoint.facts import mapping

GGUF = "gguf"  # Its `quant_method`.


class GgufFacts(NamedTuple):
    """The keys of the `quantization_config` that lsgctl gives a GGUF model. What is not known is empty or 0."""

    architecture: str = ""  # llama.cpp's name for the family.
    types: Sequence[str] = ()  # Of all its tensors.
    shards: int = 0  # Given only if there are several.
    block: int = 0  # The most channels of an expert that one block holds. Ranks share an expert out in whole blocks.
    embedding_gb: float = 0.0
    head_gb: float = 0.0
    parsers: Mapping[str, str] = {}  # The `reasoning` and `tools` parsers that its chat template asks for.
    expert_bytes: Sequence[int] = ()  # Of one expert in each layer, and then in each of the draft head's.

    def as_config(self) -> dict[str, Any]:
        """The part of a config from which `gguf_facts` reads these facts."""
        known = {key: value for key, value in self._asdict().items() if value}
        return {"quantization_config": {"quant_method": GGUF, **known}}


def is_gguf(path: str) -> bool:
    """Whether a model's path names a .gguf file, or a quant on the hub."""
    if ":" not in path and not path.lower().endswith(".gguf"):
        return False
    import lsg_gguf  # Imported late, so that lint is no slower for other models.

    return lsg_gguf.is_gguf(path) and not os.path.isdir(path)


def gguf_repo(path: str) -> str | None:
    """The repository of a GGUF model that is named by its place on the hub."""
    if not is_gguf(path):
        return None
    from lsg_gguf import hub_name

    return name.repo if (name := hub_name(path)) else None


def gguf_facts(config: Mapping[str, Any]) -> GgufFacts | None:
    """None unless the config is of a GGUF model. A recipe may state anything, so odd values are left out."""
    said = mapping(config.get("quantization_config"))
    if said.get("quant_method") != GGUF:
        return None
    return GgufFacts(
        str(said.get("architecture") or ""),
        list(map(str, _items(said.get("types")))),
        int(_size(said.get("shards"))),
        int(_size(said.get("block"))),
        _size(said.get("embedding_gb")),
        _size(said.get("head_gb")),
        {str(kind): str(parser) for kind, parser in mapping(said.get("parsers")).items()},
        [int(_size(each)) for each in _items(said.get("expert_bytes"))],
    )


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _size(value: Any) -> float:
    return value if isinstance(value, int | float) and 0 < value < 2**50 else 0
