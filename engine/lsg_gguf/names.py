"""How GGUF models are named: paths, shards, and a quant in a repository of the hub."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple

from lsg_gguf.errors import GgufError

_REPO = r"\w[\w.-]*/\w[\w.-]*"
_WITH_QUANT = re.compile(rf"({_REPO}):(\w[\w./+-]*)", re.ASCII)
_WITH_FILE = re.compile(rf"({_REPO})/(.+\.gguf)", re.ASCII | re.IGNORECASE)
_SHARD = re.compile(r"(.*)-(\d{5})-of-(\d{5})(\.gguf)", re.IGNORECASE | re.DOTALL)
_QUANT = re.compile(
    r"(?<![a-z0-9])(?:UD-)?(?:[IT]?Q\d|B?F16|FP?(?:16|32)|(?:MX|NV)FP4)(?:_[a-z0-9]+)*(?![a-z0-9])", re.I
)
# Files that lie beside a model, and have a quant in their names too.
_COMPANION = re.compile(r"mmproj|(?:^|/)(?:mtp|eagle3|dflash|draft)[-_/]|imatrix[^/]{0,8}$", re.IGNORECASE)


class HubName(NamedTuple):
    """`wanted` is a quant or the path of a file."""

    repo: str
    wanted: str


def is_gguf(name: str) -> bool:
    """Whether this is a .gguf path or owner/repo:QUANT, by its spelling alone."""
    return _has_suffix(name) or bool(_WITH_QUANT.fullmatch(name))


def hub_name(name: str) -> HubName | None:
    """None for a path of this host. As in SGLang, owner/repo/FILE.gguf is on the hub unless `owner` is a folder."""
    if os.path.lexists(name):
        return None
    found = _WITH_QUANT.fullmatch(name)
    if not found and not os.path.isdir(name.partition("/")[0]):
        found = _WITH_FILE.fullmatch(name)
    return HubName(found[1], found[2]) if found else None


def shard_names(name: str) -> list[str]:
    """The names of all files of the model, in order, given that of any."""
    if not (found := _SHARD.fullmatch(name)) or not 0 < int(found[2]) <= int(found[3]):
        return [name]
    stem, _, count, suffix = found.groups()
    return [f"{stem}-{number:05}-of-{count}{suffix}" for number in range(1, int(count) + 1)]


def quants_in(files: Iterable[str]) -> dict[str, str]:
    """The first shard of each model among a repository's files, and its quant as the name spells it."""
    firsts = sorted({shard_names(name)[0] for name in files if _has_suffix(name)})
    return {name: _quant_of(name) for name in firsts if not _is_companion(name)}


def exact_matches(wanted: str, files: Iterable[str]) -> list[str]:
    """The first shards of the models that `wanted` names in full."""
    if _has_suffix(wanted):
        names = [name for name in files if wanted in (name, PurePosixPath(name).name)]
        return [shard_names(name)[0] for name in ([wanted] if wanted in names else names)]
    return [name for name, quant in quants_in(files).items() if quant.lower() == wanted.lower()]


def choose(name: HubName, files: list[str]) -> str:
    """The first shard. Q4_K_XL finds UD-Q4_K_XL if no plain one is there, but Q4_K never finds Q4_K_M."""
    quants = quants_in(files)
    words = re.compile(rf"(?:^|[-./]){re.escape(name.wanted)}(?:$|[-./])", re.IGNORECASE)
    found = exact_matches(name.wanted, files) or [each for each in quants if words.search(_stem(each))]
    if len(found) == 1:
        return found[0]
    if found:
        hint = f"name one file, as in {name.repo}:{found[0]}"
        raise GgufError(f"{name.repo} has several models that match {name.wanted}: {', '.join(found)}", hint)
    if not quants:
        raise GgufError(f"{name.repo} has no GGUF model", "name a repository that has one, or leave out the quant")
    raise GgufError(f"{name.repo} has no {name.wanted}", f"its quants are {', '.join(sorted(set(quants.values())))}")


def _has_suffix(name: str) -> bool:
    return name.lower().endswith(".gguf")


def _stem(name: str) -> str:
    return found[1] if (found := _SHARD.fullmatch(name)) else name[: -len(".gguf")]


def _is_companion(name: str) -> bool:
    """A model may have `imatrix` in its name too, but then it has a quant as well."""
    found = _COMPANION.search(_stem(name))
    return found is not None and not (found[0].lower().startswith("imatrix") and _QUANT.search(name))


def _quant_of(name: str) -> str:
    """The last quant in the path, or else the file's name."""
    return str((_QUANT.findall(_stem(name)) or [PurePosixPath(name).name])[-1])
