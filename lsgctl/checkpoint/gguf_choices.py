"""The GGUF models that a folder or a repository of the hub holds, for a user who has to choose one."""

import os
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lsg_gguf import quants_in, shard_names

from lsgctl.amounts import GB, part_of_size
from lsgctl.checkpoint.facts import FaultyCheckpoint

_MOST_SHOWN = 30


class Choice(NamedTuple):
    """`name` is what `model.path` takes, and `size` the bytes of all its shards."""

    name: str
    size: int

    def __str__(self) -> str:
        return f"{self.name} ({part_of_size(self.size / GB, None)})"


def choices_in_folder(folder: str) -> list[Choice]:
    """The largest first. Quants with shards often lie in subfolders, and the hub's cache has them deeper still."""
    files = {}
    for depth in ("", "*/", "snapshots/*/", "snapshots/*/*/"):
        for file in Path(folder).glob(f"{depth}*.[gG][gG][uU][fF]"):
            with suppress(OSError):
                files[str(file.relative_to(folder))] = file.stat().st_size
    return _choices({first: os.path.join(folder, first) for first in quants_in(files)}, files)


def choices_in_repo(repo: str, files: Mapping[str, int]) -> list[Choice]:
    """The largest first. `files` has the bytes of each file of the repository."""
    quants = quants_in(files)
    uses = Counter(quant.lower() for quant in quants.values())
    names = {first: f"{repo}:{quant if uses[quant.lower()] == 1 else first}" for first, quant in quants.items()}
    return _choices(names, files)


def choose_one(place: str, choices: list[Choice]) -> FaultyCheckpoint:
    """The error for a folder or a repository that is given as the model, and holds GGUF models."""
    if len(choices) == 1:
        return FaultyCheckpoint(f"{place} holds a GGUF model", hint=f"name the model itself: {choices[0].name}")
    shown = [*map(str, choices[:_MOST_SHOWN]), *["..."] * (len(choices) > _MOST_SHOWN)]
    return FaultyCheckpoint(f"{place} holds {len(choices)} GGUF models", hint="\n    ".join(["name one:", *shown]))


def _choices(names: Mapping[str, str], files: Mapping[str, int]) -> list[Choice]:
    found = (Choice(name, sum(files.get(each, 0) for each in shard_names(first))) for first, name in names.items())
    return sorted(found, key=lambda each: (-each.size, each.name))
