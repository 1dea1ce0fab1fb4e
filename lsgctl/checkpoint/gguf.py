"""Reads a GGUF model's facts from its header: in a file, in the hub's cache, or on the hub."""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

import lsg_gguf

from lsgctl.checkpoint.conventions import conventions
from lsgctl.checkpoint.facts import Checkpoint, CheckpointError, FaultyCheckpoint, HubUnavailable
from lsgctl.checkpoint.folder import read_json
from lsgctl.checkpoint.gguf_facts import gguf_repo
from lsgctl.checkpoint.gguf_tensors import described
from lsgctl.checkpoint.revisions import own_folder
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically


def read_gguf(name: str, revision: str | None = None) -> Checkpoint:
    """The model's facts. It may ask the hub, and raises CheckpointError with the cause if it cannot read them."""
    checkpoint = _read(name, revision, offline=False)
    if stored := _stored(name, revision):
        with suppress(LsgctlError):  # If the cache is read-only, lint goes by the facts that the recipe states.
            write_atomically(stored, json.dumps(checkpoint._asdict()))
    return checkpoint


def known_gguf(name: str, revision: str | None = None) -> Checkpoint | None:
    """The facts that can be had without the network. Raises FaultyCheckpoint if the files are here and damaged."""
    try:
        return _read(name, revision, offline=True)
    except FaultyCheckpoint:
        raise
    except CheckpointError:
        with suppress(CheckpointError, TypeError):
            return Checkpoint(**read_json(stored)) if (stored := _stored(name, revision)) else None
    return None


def require_served(checkpoint: Checkpoint, with_tokenizer: bool = True) -> None:
    """Raises FaultyCheckpoint if the bundled engine cannot load this GGUF."""
    for part, (message, hint) in checkpoint.refusals.items():
        if with_tokenizer or part != "tokenizer":
            raise FaultyCheckpoint(message, hint=hint)


def loads_as_gguf(model_type: object) -> bool:
    """Whether the bundled engine loads the GGUF of a checkpoint that has this `model_type`."""
    return conventions()["gguf"]["model_types"].get(str(model_type), model_type) in lsg_gguf.model_types()


def _stored(name: str, revision: str | None) -> Path | None:
    """Where the facts of a model on the hub are kept, for lint to find before the model is downloaded."""
    repo, key = gguf_repo(name), f"{name}@{revision or 'main'}"
    return own_folder(repo) / f"{quote(key[len(repo) + 1 :], safe='', errors='replace')}.json" if repo else None


def _read(name: str, revision: str | None, offline: bool) -> Checkpoint:
    try:
        if os.path.isfile(name):
            status = os.stat(name)
            return _of_file(os.path.abspath(name), status.st_size, status.st_mtime_ns)
        return described(lsg_gguf.read_model(name, revision, offline=offline))
    except lsg_gguf.Unreachable as error:
        raise (HubUnavailable if gguf_repo(name) else CheckpointError)(error.message, hint=error.hint) from None
    except lsg_gguf.GgufError as error:
        raise FaultyCheckpoint(error.message, hint=error.hint) from None


@lru_cache(maxsize=64)
def _of_file(path: str, _size: int, _changed: int) -> Checkpoint:
    return described(lsg_gguf.read_model(path))
