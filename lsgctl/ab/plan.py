"""What a run compares: the recipe as it is, and each candidate."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from lsgctl.ab.meter import require_one_host
from lsgctl.ab.records import BASELINE, WARM_UP
from lsgctl.ab.workload import Traffic
from lsgctl.diff import compare
from lsgctl.errors import UsageError
from lsgctl.host import Host
from lsgctl.recipe import Overrides, Recipe, Setting, load
from lsgctl.recipe.naming import setting_key
from lsgctl.recipe.reading.yaml_tree import Items, Scalar
from lsgctl.recipe.resolving.overrides import parse_value
from lsgctl.recipe.secrets import shown_value
from lsgctl.recipe.writing.standalone import standalone_text

_LETTERS = ascii_uppercase[1:]


@dataclass(frozen=True)
class Side:
    """One of the recipes that are compared: the baseline A, or a candidate with a later letter."""

    letter: str
    recipe: Recipe
    title: str
    settings: tuple[Setting, ...] = ()  # The settings in which it differs from the baseline.
    dropped: tuple[str, ...] = ()  # The baseline's settings that it lacks.


@dataclass(frozen=True)
class Plan:
    """Everything that decides what a run measures."""

    baseline: Side
    candidates: tuple[Side, ...]
    workload: Traffic
    host: Host

    def side(self, letter: str) -> Side:
        """The side that an arm with this letter runs. The warm-up arm runs the baseline."""
        return self.baseline if letter in (BASELINE, WARM_UP) else self.candidates[_LETTERS.index(letter)]

    def fingerprint(self) -> str:
        """A hash of the recipes, requests and host. A release that changed it could resume no stored journal."""
        recipes = [standalone_text(side.recipe) for side in (self.baseline, *self.candidates)]
        facts = [recipes, self.workload.digest(), (self.host.hardware(), self.host.cpu_name)]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def baseline_side(recipe: Recipe) -> Side:
    """The recipe as it is, as side A."""
    require_one_host(recipe)
    return Side(BASELINE, recipe, recipe.label)


def candidate_sides(
    name: str, baseline: Recipe, overrides: Overrides, tries: Sequence[str], others: Sequence[str]
) -> tuple[Side, ...]:
    """A side for each recipe in `others`, and for each value of each `--try` on the recipe called `name`."""
    recipes = [load(other, overrides) for other in others]
    for tried in tries:
        for assignment in assignments_of(tried, baseline):
            recipes.append(load(name, overrides._replace(set=(*overrides.set, assignment))))
    if not 0 < len(recipes) <= len(_LETTERS):
        hint = "add --try env.NAME=VALUE, or a second recipe"
        raise UsageError(f"ab needs from 1 to {len(_LETTERS)} candidates", hint=hint)
    return tuple(candidate_side(letter, baseline, recipe) for letter, recipe in zip(_LETTERS, recipes, strict=False))


def assignments_of(tried: str, recipe: Recipe) -> list[str]:
    """One `KEY=VALUE` for each value of a `--try`.

    A comma separates values only if the setting is a number, a switch or a choice, since other values may hold commas.
    `[a, b]` is two values, unless the setting itself takes a list.
    """
    written, equals, text = tried.partition("=")
    if not equals:
        hint = "such as env.LK_THREADS=8 or env.LK_THREADS=8,16"
        raise UsageError(f"--try takes SETTING=VALUE, not {tried!r}", hint=hint)
    key, value = setting_key(written), parse_value(text)
    entry = recipe.catalog.entry(key)
    takes_list = entry and (getattr(entry, "nargs", None) or entry.type in ("json", "json-list"))
    if isinstance(value, Items) and not takes_list:
        scalars = (item for item in value.items if isinstance(item, Scalar))
        return [f"{key}={json.dumps(item.text) if item.quoted else item.text}" for item in scalars]
    has_no_commas = entry and (entry.choices or entry.type in ("int", "int-or-auto", "float", "size", "switch"))
    return [f"{key}={each}" for each in (text.split(",") if has_no_commas and not takes_list else [text])]


def candidate_side(letter: str, baseline: Recipe, recipe: Recipe) -> Side:
    """The recipe as a side, with the settings in which it differs from the baseline."""
    changes = [change for change in compare("", baseline, recipe) if change.kind in ("added", "removed", "changed")]
    changes = [change for change in changes if not change.setting.startswith(("image", "hardware."))]
    settings = tuple(setting for change in changes if (setting := recipe.get(change.setting)))
    dropped = tuple(change.setting for change in changes if not recipe.get(change.setting))
    words = [*(f"{each.label}={shown_value(each, recipe)}" for each in settings), *(f"no {key}" for key in dropped)]
    if recipe.engine != baseline.engine:
        words.append(str(recipe.engine))
    return Side(letter, recipe, ", ".join(words) or "the same settings", settings, dropped)
