"""Loads a recipe with its layers and resolves it to one immutable value.

`reading` turns a file into checked data, `resolving` merges the layers into a `Recipe`, and `writing` turns values back
into YAML. The modules beside them define a resolved recipe and answer questions about one.
"""

from lsgctl.recipe.evidence import Evidence
from lsgctl.recipe.reading.library import Library
from lsgctl.recipe.reading.selection import Selection, select
from lsgctl.recipe.resolving.resolver import load, resolve, resolve_variants
from lsgctl.recipe.setting import Pin, Secret, Setting, Value, Word
from lsgctl.recipe.types import Hardware, Model, Overrides, Recipe, Resolution, Role, Waiver, Workload

__all__ = [
    "Evidence",
    "Hardware",
    "Library",
    "Model",
    "Overrides",
    "Pin",
    "Recipe",
    "Resolution",
    "Role",
    "Secret",
    "Selection",
    "Setting",
    "Value",
    "Waiver",
    "Word",
    "Workload",
    "load",
    "resolve",
    "resolve_variants",
    "select",
]
