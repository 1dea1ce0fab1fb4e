"""From what somebody types to recipe files: `path.yaml:variant,variant`, a bundled name, or a folder."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.errors import LsgctlError
from lsgctl.paths import RECIPES_DIR
from lsgctl.problem import did_you_mean
from lsgctl.recipe.reading.library import LAYER_FOLDERS, SUFFIXES, read_text, stem, with_any_suffix

_LIBRARY = str(RECIPES_DIR) + os.sep
_KINDS = {folder: kind for kind, folder in LAYER_FOLDERS.items()}
_KINDS_BY_NAME = {"site": "site", ".lsgctl": "config", ".lsgctl-baseline": "baseline"}
_NAMES_AN_ENGINE = re.compile(r"^engine\s*:", re.MULTILINE)
_EVIDENCE_KEYS = [re.compile(rf"^{key}\s*:", re.MULTILINE) for key in ("setting", "verdict")]
_BASELINE_KEY = re.compile(r"^accepted\s*:", re.MULTILINE)
_OUR_KEY = re.compile(r"""^(?:engine|extends|model)\s*:|(?:^|[{,])[ \t]*["']?schema["']?\s*:\s*["']?\d""", re.MULTILINE)


class Selection(NamedTuple):
    """A recipe's file, and the variants chosen from it."""

    path: str  # Absolute.
    variants: tuple[str, ...] = ()


def split_variants(text: str) -> tuple[str, tuple[str, ...]]:
    """Splits `name:a,b` into the name and the variants. A colon that belongs to a path is left alone."""
    name, colon, variants = text.rpartition(":")
    if not colon or os.sep in variants or variants.endswith(SUFFIXES):
        return text, ()
    return name, tuple(dict.fromkeys(filter(None, map(str.strip, variants.split(",")))))


def select(text: str) -> Selection:
    """Finds the recipe that a user means by a path or a bundled name, either of which may end in `:variant`."""
    if text.lower().endswith(".gguf"):
        hint = f"`lsgctl serve --model {shlex.quote(text)}` serves it, and `lsgctl new` makes a recipe for it"
        raise LsgctlError(f"{text} is a GGUF model, not a recipe", hint=hint)
    name, variants = (text, ()) if os.path.exists(text) else split_variants(text)
    if os.path.exists(name) and not os.path.isdir(name):
        return Selection(os.path.abspath(name), variants)
    for place in (name, os.path.join(RECIPES_DIR, name.removeprefix("recipes/"))):
        if path := with_any_suffix(place):
            return Selection(os.path.abspath(path), variants)
    if os.path.isdir(name):
        raise LsgctlError(f"{name} is a folder, not a recipe", hint=f"`lsgctl list {name}` shows its recipes")
    names = map(recipe_name, recipes_under(str(RECIPES_DIR)))
    hint = did_you_mean(name, names) or "`lsgctl list` shows the bundled recipes"
    hint = "a model on the hub goes after --model" if "gguf" in name.lower() and is_gguf(text) else hint
    raise LsgctlError(f"there is no recipe file or bundled recipe named {name}", hint=hint)


def recipe_name(path: str) -> str:
    """A recipe's name: `MODEL/HARDWARE` for a bundled one, and otherwise the file's name without its ending."""
    return os.path.splitext(path.removeprefix(_LIBRARY))[0] if path.startswith(_LIBRARY) else stem(path)


def kind_of(path: str) -> str:
    """What a file is: recipe, fragment, model, hardware, evidence, site, config or baseline.

    Its folder and its name decide, but a file that names an engine is always a recipe or a fragment. Evidence and
    baselines are told by their keys too, since they may have any name and folder.
    """
    folder, name = os.path.split(path)
    text = _text(path)
    if not _NAMES_AN_ENGINE.search(text):
        if kind := _KINDS.get(os.path.basename(folder)) or _KINDS_BY_NAME.get(stem(name)):
            return kind
        if all(key.search(text) for key in _EVIDENCE_KEYS):
            return "evidence"
        if _BASELINE_KEY.search(text):
            return "baseline"
    return "fragment" if name.startswith("_") else "recipe"


def is_lsgctl_file(path: str) -> bool:
    """Whether a YAML file in a folder is meant for lsgctl, and not for some other tool.

    An unreadable file counts as lsgctl's, so that lint reports it instead of skipping it.
    """
    text = _text(path)
    return not text or os.path.basename(os.path.dirname(path)) in _KINDS or _OUR_KEY.search(text) is not None


def recipes_under(folder: str) -> list[str]:
    """The recipes below a folder, without fragments, layers and other tools' YAML."""
    return [path for path in files_under(folder) if kind_of(path) == "recipe" and is_lsgctl_file(path)]


def _text(path: str) -> str:
    try:
        return read_text(path)
    except LsgctlError:
        return ""


def files_under(folder: str) -> Iterator[str]:
    """The YAML files below a folder, except hidden ones and those in virtual environments."""
    for parent, folders, names in os.walk(os.path.abspath(folder)):
        folders[:] = [] if "pyvenv.cfg" in names else sorted(name for name in folders if not name.startswith("."))
        yield from (os.path.join(parent, name) for name in sorted(names) if name.endswith(SUFFIXES) and name[0] != ".")
