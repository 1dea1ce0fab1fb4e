"""Finds the facts of a model that is named by a folder, a hub id, a GGUF or a model layer."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lsg_gguf import shard_names

from lsgctl.amounts import GB
from lsgctl.checkpoint.facts import CONFIG, INDEX, PARAMS, CheckpointError, FaultyCheckpoint, HubUnavailable
from lsgctl.checkpoint.folder import has_config, read_folder, require_no_gguf, require_sound_snapshot, require_whole
from lsgctl.checkpoint.gguf import known_gguf, read_gguf, require_served
from lsgctl.checkpoint.gguf_facts import gguf_repo, is_gguf
from lsgctl.checkpoint.hub import hub_checkpoint
from lsgctl.checkpoint.known import folder_of, is_hub_id
from lsgctl.checkpoint.revisions import known_commit
from lsgctl.fit import shape_of
from lsgctl.fit.kv_cache import cache_of
from lsgctl.fit.model_facts import forget_checkpoints, may_state_another_revision, model_facts
from lsgctl.fit.shape import impossible_dimension, shape_from
from lsgctl.fit.weights import weights_of
from lsgctl.lint.rules.gguf import require_loadable
from lsgctl.new.short_config import short_config
from lsgctl.problem import did_you_mean
from lsgctl.recipe import Library, Recipe
from lsgctl.recipe.reading.library import SUFFIXES, layer_names


def model_key(name: str, folder: str) -> str | dict[str, str]:
    """The value of `model` that stands for `name` in a recipe in `folder`."""
    path, library = os.path.expanduser(name), Library()
    if is_gguf(path):
        return {"path": name if gguf_repo(path) else shard_names(os.path.abspath(path))[0]}
    if os.path.isfile(path) and not path.endswith(SUFFIXES):
        if os.path.basename(path) not in (CONFIG, PARAMS) and not path.endswith((".safetensors", INDEX)):
            hint = "if it is a GGUF, give it a name or a link that ends in .gguf"
            raise CheckpointError(f"{name} is a file, not a checkpoint's folder or a model layer", hint=hint)
        path = os.path.dirname(os.path.abspath(path))
    if has_config(path):
        return {"path": os.path.abspath(path)}
    if layer := library.find("model", name, (os.getcwd(), folder)):
        return name if library.find("model", name, (folder,)) == layer else layer
    if os.path.isdir(path):
        return {"path": os.path.abspath(path)}
    if "/" in name and is_hub_id(name):
        return {"path": name}
    hint = did_you_mean(name, layer_names("model", (os.getcwd(),))) or "a hub id has the form ORG/NAME"
    raise CheckpointError(f"there is no folder, model layer or hub id named {name}", hint=hint)


def learn(recipe: Recipe, say: Callable[[str], None]) -> None:
    """Reads or fetches the facts of the recipe's model. Raises CheckpointError if they are too few for sizing."""
    path = recipe.model.path
    if is_gguf(path):
        _learn_gguf(recipe, say)
    elif os.path.isdir(path):
        require_no_gguf(Path(path))
        read_folder(Path(path), sizes=False)
        require_whole(Path(path), may_have_none=True)
    elif is_hub_id(path) and (may_state_another_revision(recipe) or not recipe.model.name or _lacking(recipe)):
        try:
            hub_checkpoint(path, recipe.text("args.revision"))
        except HubUnavailable as error:
            if _lacking(recipe):
                raise
            say(f"{error.message}. Going by what is known of it here.")
        require_sound_snapshot(folder_of(path, recipe.text("args.revision")), may_download=True)
    forget_checkpoints()
    if impossible := impossible_dimension(shape_of(recipe)):
        raise FaultyCheckpoint(f"{path} cannot be sized: {impossible}")
    if lacking := _lacking(recipe):
        hint = "write a model layer that states it, as docs/how-to/extending.md shows"
        raise CheckpointError(f"{path} cannot be sized: {lacking}", hint=hint)


def _learn_gguf(recipe: Recipe, say: Callable[[str], None]) -> None:
    path, revision = recipe.model.path, recipe.text("args.revision")
    try:
        checkpoint = read_gguf(path, revision)
    except HubUnavailable as error:
        if not (known := known_gguf(path, revision)):
            raise
        say(f"{error.message}. Going by what is known of it here.")
        checkpoint = known
    # Whatever the engine, only the header of a model that the bundled engine loads gives a config to size it by.
    require_served(checkpoint, with_tokenizer=False)
    require_loadable(recipe)


def facts_to_write(recipe: Recipe) -> tuple[Mapping[str, Any], bool]:
    """The model's facts for a recipe that has to lint without the checkpoint, and whether the sizes are estimates."""
    facts, is_whole = model_facts(recipe, sizes=True).facts, model_facts(recipe).is_whole
    # A whole config tells how the files are stored. --quantization then changes only what is loaded.
    weights = weights_of(shape_from(facts["config"]), facts, None if is_whole else recipe.text("args.quantization"))
    sizes = {"weights_gb": weights.total, "experts_gb": weights.experts, "draft_gb": weights.draft}
    # `draft_gb: 0` says that the checkpoint lacks the head that its config names.
    has_head = weights_of(shape_from(facts["config"]), {}).draft
    written = {
        key: float(f"{(size or 0) / GB:.6g}") for key, size in sizes.items() if size or (key == "draft_gb" and has_head)
    }
    path = recipe.model.path
    commit = is_hub_id(path) and not is_gguf(path) and known_commit(path, recipe.text("args.revision"))
    own = {key: facts[key] for key in ("kv_bytes_per_token",) if key in facts}
    source = {"path": recipe.model.checkpoint} | ({"commit": commit} if commit and is_whole else {})
    return {**source, **written, **own, "config": short_config(facts["config"])}, weights.is_counted


def _lacking(recipe: Recipe) -> str | None:
    facts, shape = model_facts(recipe, sizes=True).facts, shape_of(recipe)
    weights = weights_of(shape, facts, recipe.text("args.quantization"))
    if not (shape.layers and shape.hidden and shape.heads):
        return "its config lacks num_hidden_layers, hidden_size or num_attention_heads"
    if weights.total is None:
        return "it has no weight files to measure, and its config lacks a dimension or a known quantisation"
    if not (facts.get("kv_bytes_per_token") or cache_of(shape, 1, 2)):
        return "its config lacks a dimension of its KV cache"
    return None
