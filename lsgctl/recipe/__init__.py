"""Loads a recipe with its layers and resolves it to one immutable value."""

from lsgctl.recipe.evidence import Evidence
from lsgctl.recipe.setting import Pin, Secret, Setting, Value, Word
from lsgctl.recipe.types import Engine, Hardware, Model, Overrides, Recipe, Resolution, Role, Waiver, Workload

__all__ = [
    "Engine",
    "Evidence",
    "Hardware",
    "Model",
    "Overrides",
    "Pin",
    "Recipe",
    "Resolution",
    "Role",
    "Secret",
    "Setting",
    "Value",
    "Waiver",
    "Word",
    "Workload",
]
