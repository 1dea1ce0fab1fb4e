"""From what somebody types to recipe files: `path.yaml:variant,variant`, a bundled name, or a folder."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from lsgctl.errors import LsgctlError
from lsgctl.paths import RECIPES_DIR
from lsgctl.problem import did_you_mean
from lsgctl.recipe.documents import LAYER_FOLDERS, SUFFIXES, stem, with_any_suffix

_LIBRARY = str(RECIPES_DIR) + os.sep
_KINDS = {folder: kind for kind, folder in LAYER_FOLDERS.items()}


class Selection(NamedTuple):
    path: str  # Absolute.
    variants: tuple[str, ...] = ()


def split_variants(text: str) -> tuple[str, tuple[str, ...]]:
    name, colon, variants = text.rpartition(":")
    if not colon or os.sep in variants or variants.endswith(SUFFIXES):
        return text, ()
    return name, tuple(dict.fromkeys(filter(None, map(str.strip, variants.split(",")))))


def select(text: str) -> Selection:
    name, variants = (text, ()) if os.path.exists(text) else split_variants(text)
    if os.path.exists(name) and not os.path.isdir(name):
        return Selection(os.path.abspath(name), variants)
    for place in (name, os.path.join(RECIPES_DIR, name.removeprefix("recipes/"))):
        if path := with_any_suffix(place):
            return Selection(os.path.abspath(path), variants)
    if os.path.isdir(name):
        raise LsgctlError(f"{name} is a folder, not a recipe", hint=f"`lsgctl list {name}` shows its recipes")
    names = [recipe_name(path) for path in files_under(str(RECIPES_DIR)) if kind_of(path) == "recipe"]
    hint = did_you_mean(name, names) or "`lsgctl list` shows the bundled recipes"
    raise LsgctlError(f"there is no recipe file or bundled recipe named {name}", hint=hint)


def recipe_name(path: str) -> str:
    """What selects it in the bundled library, or else the file's name without its ending."""
    return os.path.splitext(path.removeprefix(_LIBRARY))[0] if path.startswith(_LIBRARY) else stem(path)


def kind_of(path: str) -> str:
    """By its name and folder alone: recipe, fragment, model, hardware, evidence or site."""
    folder, name = os.path.split(path)
    if kind := _KINDS.get(os.path.basename(folder)):
        return kind
    return "site" if stem(name) == "site" else "fragment" if name.startswith("_") else "recipe"


def files_under(folder: str) -> Iterator[str]:
    """The YAML files below a folder, hidden ones and virtual environments apart."""
    for parent, folders, names in os.walk(os.path.abspath(folder)):
        folders[:] = [] if "pyvenv.cfg" in names else sorted(name for name in folders if not name.startswith("."))
        yield from (os.path.join(parent, name) for name in sorted(names) if name.endswith(SUFFIXES) and name[0] != ".")
