"""The facts of a checkpoint that can be had without the network."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from lsgctl.checkpoint.facts import Checkpoint, CheckpointError
from lsgctl.checkpoint.folder import read_folder, read_json
from lsgctl.checkpoint.gguf_facts import gguf_repo, is_gguf
from lsgctl.checkpoint.revisions import hub_folder, known_commit, own_folder
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically

_HUB_ID = re.compile(r"\w[\w.-]*(?:/[\w.-]+)?")


def is_hub_id(path: str) -> bool:
    """Whether a model's path has the form of a hub id or of a GGUF on the hub, and is not also a local path."""
    if is_gguf(path):
        return gguf_repo(path) is not None
    return _HUB_ID.fullmatch(path) is not None and not os.path.exists(path)


def known_checkpoint(path: str, revision: str | None = None, sizes: bool = True) -> Checkpoint | None:
    """The facts of a folder or a GGUF, or of a hub model that was read or downloaded before. None if there are none."""
    if is_gguf(path):
        from lsgctl.checkpoint.gguf import known_gguf

        with suppress(CheckpointError):
            return known_gguf(path, revision)
        return None
    if not is_hub_id(path):
        return _from_folder(Path(path), sizes) if os.path.isdir(path) else None
    commit = known_commit(path, revision)
    return (remembered(path, commit) if commit else None) or _from_folder(folder_of(path, revision), sizes)


def folder_of(path: str, revision: str | None = None) -> Path:
    """Where the model's files are if this host has them: its own folder, or its snapshot in the hub's cache."""
    if is_gguf(path) or not is_hub_id(path):
        return Path(path)
    return hub_folder(path) / "snapshots" / (known_commit(path, revision) or "none")


def remembered(hub_id: str, commit: str) -> Checkpoint | None:
    """What `remember` stored for this commit of the model."""
    try:
        return Checkpoint(**read_json(own_folder(hub_id) / f"{commit}.json"))
    except (CheckpointError, TypeError):
        return None


def remember(hub_id: str, commit: str, checkpoint: Checkpoint) -> None:
    """Keeps a hub model's facts in lsgctl's cache. If the cache is read-only, they are fetched again next time."""
    with suppress(LsgctlError):
        write_atomically(own_folder(hub_id) / f"{commit}.json", json.dumps(checkpoint._asdict()))


def _from_folder(folder: Path, sizes: bool) -> Checkpoint | None:
    try:
        return read_folder(folder, sizes)
    except (CheckpointError, OSError, ValueError):
        return None
