"""A resolved recipe with a few settings more, for what only a launch knows: a rank, a port, an address."""

from collections.abc import Mapping
from dataclasses import replace

from lsgctl.problem import COMMAND_LINE
from lsgctl.recipe.nodes import Entry, Node, Scalar
from lsgctl.recipe.setting import Secret, Section
from lsgctl.recipe.types import Recipe
from lsgctl.recipe.values import make_setting


def amended(recipe: Recipe, values: Mapping[str, str | int | Secret], *, keep: bool = False) -> Recipe:
    """With `keep`, what the recipe already sets stays."""
    settings = dict(recipe.settings)
    for key, value in values.items():
        section: Section = "env" if key.startswith("env.") else "args"
        entry = Entry(Scalar(key.partition(".")[2], COMMAND_LINE), _node(value))
        setting = make_setting(section, entry, "launch", recipe.catalog, dict)
        if not (keep and setting.key in settings):
            settings[setting.key] = setting
    return replace(recipe, settings=settings)


def _node(value: str | int | Secret) -> Node:
    if isinstance(value, Secret):
        return Scalar(f"{value.kind}:{value.ref}", COMMAND_LINE, True, "!secret")
    return Scalar(str(value), COMMAND_LINE, not isinstance(value, bool), "!literal")
