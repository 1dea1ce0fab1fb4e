"""Reads a GGUF model's facts from its header: in a file, in the hub's cache, or on the hub."""

import json
import os
import re
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Any
from urllib.parse import quote

import lsg_gguf

from lsgctl.amounts import GB
from lsgctl.checkpoint.conventions import conventions
from lsgctl.checkpoint.facts import Checkpoint, CheckpointError, FaultyCheckpoint, HubUnavailable
from lsgctl.checkpoint.families import family_of
from lsgctl.checkpoint.folder import read_json
from lsgctl.checkpoint.gguf_facts import GgufFacts, gguf_repo
from lsgctl.checkpoint.revisions import own_folder
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically

_LAYER = re.compile(r"blk\.(\d{1,4})\.")
_BYTES_UNPACKED = 2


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
        return _described(lsg_gguf.read_model(name, revision, offline=offline))
    except lsg_gguf.Unreachable as error:
        raise (HubUnavailable if gguf_repo(name) else CheckpointError)(error.message, hint=error.hint) from None
    except lsg_gguf.GgufError as error:
        raise FaultyCheckpoint(error.message, hint=error.hint) from None


@lru_cache(maxsize=64)
def _of_file(path: str, _size: int, _changed: int) -> Checkpoint:
    return _described(lsg_gguf.read_model(path))


def _described(model: lsg_gguf.Model) -> Checkpoint:
    """Stock SGLang loads some models that the bundled engine refuses, so a refusal is no error here."""
    config: dict[str, Any] = {}
    refusals = {}
    try:
        config = lsg_gguf.config_of(model)
        lsg_gguf.check_types(model)
    except lsg_gguf.GgufError as error:
        refusals["weights"] = error.message, error.hint
    try:
        lsg_gguf.check_tokenizer(model)
    except lsg_gguf.GgufError as error:
        refusals["tokenizer"] = error.message, error.hint
    table, layers = conventions()["gguf"], config.get("num_hidden_layers")
    loaded = [each for each in model.tensors.values() if not re.search(table["skipped"], each.name)]
    sizes = {each.name: _bytes_loaded(each) for each in loaded}
    routed = [each for each in loaded if re.search(table["experts"], each.name)]
    if not routed:
        refusals.setdefault("weights", (f"{model.name} has no tensors of experts", "download or convert it again"))
    in_draft = {each.name for each in loaded if layers and _layer(each) >= layers}
    one_expert: Counter[int] = Counter()
    for tensor in routed:
        one_expert[_layer(tensor)] += sizes[tensor.name] // max(1, tensor.shape[0])
    facts = GgufFacts(
        model.architecture[:80],
        sorted({each.type.name for each in loaded}),
        len(model.files) if len(model.files) > 1 else 0,
        max((each.type.block_weights for each in routed if re.search(table["cut_by_ranks"], each.name)), default=0),
        sizes.get(table["embedding"], 0) / GB,
        sizes.get(table["head"], 0) / GB,
        family_of(config).parsers_in(str(model.metadata.get("tokenizer.chat_template", ""))),
        [one_expert[layer] for layer in range(max(one_expert, default=-1) + 1)],
    )
    return Checkpoint(
        config | facts.as_config(),
        sum(sizes.values()),
        sum(sizes[each.name] for each in routed if each.name not in in_draft) or None,
        sum(sizes[name] for name in in_draft),
        refusals=refusals,
    )


def _layer(tensor: lsg_gguf.Tensor) -> int:
    """-1 for a tensor outside the layers."""
    return int(found[1]) if (found := _LAYER.match(tensor.name)) else -1


def _bytes_loaded(tensor: lsg_gguf.Tensor) -> int:
    unpacked = conventions()["gguf"]["unpacked"]
    copies = next((count for pattern, count in unpacked.items() if re.search(pattern, tensor.name)), 0)
    if copies or tensor.type.block_weights == 1:
        return max(1, copies) * prod(tensor.shape) * _BYTES_UNPACKED
    return tensor.nbytes
