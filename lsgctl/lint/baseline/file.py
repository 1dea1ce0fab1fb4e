"""Finds, reads and writes a baseline's file."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import yaml

from lsgctl.errors import LsgctlError, RecipeError
from lsgctl.files import write_atomically
from lsgctl.lint.config import config_near
from lsgctl.paths import RECIPES_DIR, is_installed_data, relative_path
from lsgctl.problem import Location, Problem
from lsgctl.recipe import Library
from lsgctl.recipe.reading.blocks import located
from lsgctl.recipe.reading.library import parse_document
from lsgctl.recipe.reading.selection import kind_of
from lsgctl.recipe.reading.yaml_tree import MAX_BYTES

DEFAULT_NAME = ".lsgctl-baseline.yaml"
_BUNDLED = "bundled:"
_ERROR_MARK = " (error)"
_HEADER = "# Problems that `lsgctl lint` accepts, by file and key. `lsgctl lint --update-baseline` writes this file.\n"
_MEND = "mend the baseline, or delete it and run lint with --update-baseline"


class Entry(NamedTuple):
    """What a baseline knows a problem by. Lines, messages and values are no part of it, so they may change."""

    file: str
    key: str
    rule: str
    is_error: bool


class Baseline(NamedTuple):
    """A baseline's entries, each with a place in the baseline for every problem that it accepts."""

    path: str  # Absolute.
    entries: dict[Entry, list[Location]]

    @property
    def counts(self) -> Counter[Entry]:
        """How many problems each entry accepts."""
        return Counter({entry: len(places) for entry, places in self.entries.items()})

    def name_of(self, file: str) -> str:
        """The name under which a file is listed, which is the same in every clone and installation."""
        real, folder = Path(os.path.realpath(file)), os.path.realpath(os.path.dirname(self.path))
        if real.is_relative_to(RECIPES_DIR) and (is_installed_data(real) or not real.is_relative_to(folder)):
            return _BUNDLED + str(real.relative_to(RECIPES_DIR))
        return os.path.relpath(real, folder)

    def path_of(self, name: str) -> str:
        """The real path of a listed file."""
        folder = RECIPES_DIR if name.startswith(_BUNDLED) else os.path.realpath(os.path.dirname(self.path))
        return os.path.normpath(os.path.join(folder, name.removeprefix(_BUNDLED)))


def baseline_for(file: str, library: Library, or_new: bool) -> str | None:
    """The path of a linted file's baseline: the one that its config names, or else the nearest at or above the file.

    If there is none, `or_new` gives the place for a new one, at the top of the repository.
    """
    path = Path(file)
    if path.is_relative_to(RECIPES_DIR) and (is_installed_data(path) or not path.is_relative_to(Path.cwd())):
        path = Path.cwd() / path.name  # A bundled recipe's baseline is the user's, and does not belong in the library.
    folder = str(path.parent)
    found = config_near(folder, library).baseline or library.find_above((DEFAULT_NAME,), folder)
    if found or not or_new:
        return found
    from lsgctl.recipe.users import search_folder

    return str(search_folder(str(path)) / DEFAULT_NAME)


def read_baseline(path: str, library: Library) -> Baseline:
    """Reads a baseline. Raises RecipeError if it is missing or damaged, since a part of it would mislead."""
    if not os.path.lexists(path):
        hint = "run lint with --update-baseline to write it"
        raise RecipeError.at(Location(relative_path(path)), "file", "this baseline does not exist", hint)
    try:
        document = library.read(path, "baseline")
        faults, top = list(document.problems), document.block
        for key in ("schema", "accepted"):
            if not faults and key not in top:
                faults.append(Problem(top.location, "error", "schema", f"it lacks the key {key}"))
    except RecipeError as error:
        faults = list(error.problems)
    if faults and kind_of(path) != "baseline":  # The advice to delete the file must not be given for another file.
        hint = "name a file that --update-baseline wrote, or one that does not exist yet"
        raise RecipeError.at(faults[0].location, faults[0].rule, f"this is not a baseline: {faults[0].message}", hint)
    if faults:
        raise RecipeError(
            Problem(each.location, "error", each.rule, f"the baseline is damaged: {each.message}", _hint(each))
            for each in faults
        )
    entries: dict[Entry, list[Location]] = {}
    for file, keys in top["accepted"].items():
        for key in keys:
            for word, place in located(keys, key):
                entry = Entry(file, key, word.removesuffix(_ERROR_MARK), word.endswith(_ERROR_MARK))
                entries.setdefault(entry, []).append(place)
    return Baseline(path, entries)


def _hint(fault: Problem) -> str:
    return f"{fault.hint}; {_MEND}" if fault.hint and fault.rule != "yaml" else _MEND


def write_baseline(path: str, entries: Counter[Entry]) -> None:
    """Writes the entries in sorted order with one line for each key, so that a change makes a small diff."""
    accepted: dict[str, dict[str, list[str]]] = {}
    for file, key, rule, is_error in sorted(entries.elements()):
        accepted.setdefault(file, {}).setdefault(key, []).append(rule + _ERROR_MARK * is_error)
    data = {"schema": 1, "accepted": accepted}
    text = _HEADER + yaml.safe_dump(data, default_flow_style=None, sort_keys=False, allow_unicode=True, width=2**20)
    try:
        parse_document(text, path, "baseline")
        fits = len(text.encode()) <= MAX_BYTES
    except RecipeError:
        fits = False
    if not fits:
        hint = "give each folder a baseline of its own, or turn the commonest rule off in .lsgctl.yaml"
        raise LsgctlError(f"{entries.total():,} problems are too many for {relative_path(path)}", hint=hint)
    write_atomically(Path(path), text)
