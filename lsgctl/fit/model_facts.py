"""Gathers what is known of a recipe's model without the network: from the recipe, the checkpoint and the library."""

import os
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lsgctl.amounts import GB
from lsgctl.checkpoint.facts import Checkpoint
from lsgctl.checkpoint.gguf_facts import GgufFacts, gguf_facts, is_gguf
from lsgctl.checkpoint.known import is_hub_id, known_checkpoint
from lsgctl.checkpoint.revisions import known_commit
from lsgctl.paths import RECIPES_DIR
from lsgctl.problem import COMMAND_LINE
from lsgctl.recipe import Library, Recipe, Selection, resolve
from lsgctl.recipe.reading.library import parse_document, stem, yaml_files

_SIZES = ("weights_gb", "experts_gb", "draft_gb")
_PATH_LINE = re.compile(r"^path: (\S+)", re.MULTILINE)


class ModelFacts(NamedTuple):
    """`facts` has the keys of a model layer. `is_whole` says that the config is a checkpoint's whole config.json."""

    facts: Mapping[str, Any]
    is_whole: bool


def model_facts(recipe: Recipe, sizes: bool = False) -> ModelFacts:
    """The recipe's own facts win over the checkpoint's, which win over a bundled layer with the same path.

    Facts that the recipe has from another revision give way to the checkpoint's. The checkpoint's sizes take longer
    to read, so they are included only with `sizes`.
    """
    model, revision = recipe.model, recipe.text("args.revision")
    if is_gguf(model.path):
        return _gguf_facts(recipe)
    stated = model.facts
    is_outdated = _states_another_revision(recipe) and _checkpoint(os.getcwd(), model.path, revision, False) is not None
    if is_outdated:
        stated = _on_command_line(recipe)
    # A stated size may be rounded, or of another revision, so it is never mixed with measured sizes.
    is_stated = bool(stated.get("weights_gb"))
    checkpoint = _checkpoint(os.getcwd(), model.path, revision, sizes and not is_stated)
    layer = bundled_facts(model.checkpoint) if model.name is None and not is_outdated else {}
    own = as_facts(checkpoint) if checkpoint else {}
    found = {key: value for key, value in layer.items() if key not in _SIZES or not (is_stated or "weights_gb" in own)}
    found |= {key: value for key, value in own.items() if key not in _SIZES or not is_stated}
    config = {**found.get("config", {}), **stated.get("config", {})}
    return ModelFacts({**found, **stated, "config": config}, checkpoint is not None)


def _gguf_facts(recipe: Recipe) -> ModelFacts:
    """A GGUF's header wins over the recipe, whose facts may be of another quant, or of the model in another format."""
    model, typed = recipe.model, _on_command_line(recipe)
    checkpoint = _checkpoint(os.getcwd(), model.path, recipe.text("args.revision"), True)
    is_moved = model.path != model.checkpoint or "path" in typed
    is_of_gguf = gguf_facts(model.config) is not None
    stated = {key: value for key, value in model.facts.items() if key not in _SIZES or is_of_gguf or not is_moved}
    config = model.config if is_of_gguf else {**model.config, **GgufFacts().as_config()}
    if checkpoint is None:
        return ModelFacts({**stated, **typed, "config": config}, False)
    is_whole = "model_type" in checkpoint.config  # The header gives no config for a family that lsgctl does not know.
    config = {**({} if is_whole else config), **checkpoint.config}
    return ModelFacts({**stated, **as_facts(checkpoint), **typed, "config": config}, is_whole)


def _on_command_line(recipe: Recipe) -> dict[str, Any]:
    return {key: value for key, value in recipe.model.facts.items() if recipe.locate(f"model.{key}") == COMMAND_LINE}


def may_state_another_revision(recipe: Recipe) -> bool:
    """Whether the recipe's facts name a commit, or its --revision was set in another place than the facts."""
    revision = recipe.settings.get("args.revision")
    is_in_layer = bool(recipe.model.name and revision and not revision.layer.startswith("model "))
    return "commit" in recipe.model.facts or is_in_layer or bool(revision and revision.location == COMMAND_LINE)


def _states_another_revision(recipe: Recipe) -> bool:
    if not (may_state_another_revision(recipe) and is_hub_id(recipe.model.path)):
        return False
    return known_commit(recipe.model.path, recipe.text("args.revision")) != recipe.model.facts.get("commit")


def as_facts(checkpoint: Checkpoint) -> dict[str, Any]:
    """A checkpoint's facts under the keys of a model layer."""
    sizes = zip(_SIZES, (checkpoint.total_bytes, checkpoint.expert_bytes, checkpoint.draft_bytes), strict=True)
    return {"config": checkpoint.config, **{key: size / GB for key, size in sizes if size is not None}}


def forget_checkpoints() -> None:
    """Makes later calls read the checkpoints again, as they must after a fetch."""
    _checkpoint.cache_clear()


def bundled_layer(path: str) -> str | None:
    """The name of the bundled model layer for this hub id."""
    return _layers_by_path().get(path.lower())


def bundled_paths() -> list[str]:
    """The hub id of each bundled model layer."""
    return [bundled_facts(path)["path"] for path in _layers_by_path()]


@cache
def bundled_facts(path: str) -> Mapping[str, Any]:
    """The facts of the bundled model layer for this hub id. They are empty if there is none."""
    if (name := bundled_layer(path)) is None:
        return {}
    file = str(RECIPES_DIR / "_facts.yaml")
    top = parse_document(f"{{schema: 1, engine: sglang, model: {name}}}", file, "recipe")
    recipe = resolve(Selection(file), library=Library(), top=top).recipe
    return recipe.model.facts if recipe else {}


@cache
def _layers_by_path() -> dict[str, str]:
    texts = ((stem(file), Path(file).read_text("utf-8")) for file in yaml_files(str(RECIPES_DIR / "models")))
    return {match[1].lower(): name for name, text in texts if (match := _PATH_LINE.search(text))}


@lru_cache(maxsize=256)
def _checkpoint(_working_folder: str, path: str, revision: str | None, sizes: bool) -> Checkpoint | None:
    """The working folder is part of the cache's key, since `path` may be relative."""
    return known_checkpoint(path, revision, sizes)
