"""Is a GGUF model whole, and can the bundled engine load it? schema/constraints/load/gguf.yaml has the other checks."""

import os
from collections.abc import Iterator
from pathlib import Path

from lsgctl.checkpoint.facts import FaultyCheckpoint
from lsgctl.checkpoint.folder import has_config, require_no_gguf
from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.problem import Problem
from lsgctl.recipe import Recipe
from lsgctl.recipe.engine_use import plugin_of


def check(recipe: Recipe) -> Iterator[Problem]:
    """Reports what `require_loadable` raises."""
    try:
        require_loadable(recipe)
    except FaultyCheckpoint as error:
        yield Problem(recipe.locate("args.model-path"), "error", "unsupported-model", error.message, error.hint)


def require_loadable(recipe: Recipe) -> None:
    """Raises FaultyCheckpoint if what this host has of the model shows that the recipe's engine cannot load it."""
    path = recipe.model.path
    if is_gguf(path):
        from lsgctl.checkpoint.gguf import known_gguf, require_served

        checkpoint = known_gguf(path, recipe.text("args.revision"))
        if checkpoint and plugin_of(recipe):
            has_other = recipe.text("args.tokenizer-path", path) != path or recipe.is_on("args.skip-tokenizer-init")
            require_served(checkpoint, with_tokenizer=not has_other)
    elif os.path.isdir(path) and not has_config(path):
        require_no_gguf(Path(path))
