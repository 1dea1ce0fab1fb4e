"""What a GGUF's name says."""

import os
import re

_ENDING = re.compile(r"(?:-\d{5}-of-\d{5})?\.gguf$", re.IGNORECASE)
_QUANT = re.compile(
    r"(?<![a-z0-9])(?:[it]?q(\d)(?:_\w+|[a-z]{0,3})|(?:mx|nv)fp(4)(?:_moe)?|b?fp?(16|32))(?![a-z0-9])", re.IGNORECASE
)
# What those who convert a model add to its name. llama.cpp's cache puts the repository before the file's name.
_ADDITIONS = re.compile(
    r"^.*-GGUF_|(?<![a-z0-9])(?:gguf|ud|i1|imat(?:rix)?|mtp|smol|latest|qat|\d\.\d+bpw)(?![a-z0-9])", re.IGNORECASE
)


def gguf_stem(path: str) -> str:
    """A GGUF's file or quant on the hub, without its folders, its shard's number and its ending."""
    return _ENDING.sub("", os.path.basename(path))


def without_quant(name: str) -> str:
    """The name of the model that a GGUF's file or repository is named after."""
    plain = _QUANT.sub("", _ADDITIONS.sub("", gguf_stem(name)))
    return "-".join(filter(None, re.split(r"[-:\s]+", plain))).strip("-_.")


def quant_in(path: str) -> str | None:
    """The last quant that the path names, such as Q4_K_M."""
    return next((found[0] for found in reversed(list(_QUANT.finditer(path)))), None)


def bits_in(path: str) -> int | None:
    """About the bits of a weight, by the last quant that the path names."""
    found = _QUANT.search(quant_in(path) or "")
    return int(found[found.lastindex or 0]) if found else None
