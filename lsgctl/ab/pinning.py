"""Files a result's evidence beside the recipe, and pins a winning setting in the recipe."""

import os
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path

from lsgctl.ab.changes import MetricChange
from lsgctl.ab.evidence import Outcome
from lsgctl.ab.metrics import Verdict
from lsgctl.ab.plan import Plan
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically
from lsgctl.paths import is_installed_data
from lsgctl.recipe import Recipe
from lsgctl.recipe.writing import yaml_text
from lsgctl.recipe.writing.recipe_file import RecipeFile


def require_writable(recipe: Recipe) -> None:
    """Refuses a recipe whose folder cannot take evidence or a pin, before any time is spent on measuring it."""
    if is_installed_data(recipe.path) or not os.access(recipe.path.parent, os.W_OK):
        hint = f"measure a recipe of your own with `extends: {recipe.name}`"
        raise LsgctlError(f"{recipe.name} cannot be changed", hint=hint)


def file_evidence(outcome: Outcome, recipe_path: Path) -> Path:
    """Saves evidence where the recipe can cite it, and returns the path.

    That is an evidence/ folder beside the recipe or up to two levels above it, or else a new one beside it. If the name
    is taken by other content, a number is added.
    """
    folders = [each / "evidence" for each in recipe_path.parents]
    folder = next((each for each in folders[:3] if each.is_dir()), folders[0])
    suffixes = chain([""], (f"-{number}" for number in count(2)))
    names = (folder / f"{outcome.name}{suffix}.yaml" for suffix in suffixes)
    path = next(each for each in names if not each.exists() or each.read_text(encoding="utf-8") == outcome.text)
    write_atomically(path, outcome.text)
    return path


def pin_best(plan: Plan, outcomes: Sequence[Outcome]) -> tuple[Outcome, Path]:
    """Pins the candidate that improved the most in the recipe's file, and returns it with its evidence's path."""
    winners = [each for each in outcomes if each.verdict is Verdict.BETTER]
    if not winners:
        said = ", ".join(f"{each.side.title} is {each.verdict}" for each in outcomes) or "no candidate finished"
        raise LsgctlError(
            f"nothing was pinned: {said}",
            hint="only a setting that is better gets a pin; more --requests or --rounds may settle it",
        )
    best = max(winners, key=lambda each: abs(_deciding_change(each).estimate.value))
    recipe, side = plan.baseline.recipe, best.side
    if side.dropped or not side.settings or side.recipe.engine != recipe.engine:
        raise LsgctlError(
            f"{side.title} is better, but a pin cannot drop a setting or change the engine",
            hint="edit the recipe by hand; --keep saves the evidence",
        )
    file = RecipeFile(str(recipe.path))
    for key in (each.key for each in side.settings):
        current = file.recipe(recipe.variants)
        setting = current.settings.get(key)
        if setting and (path := file.path_of(setting)) and (path[0] == "variants") == bool(recipe.variants):
            file.remove(path, setting, current)
    lead, evidence = _deciding_change(best), file_evidence(best, recipe.path)
    why = (
        f"Measured {lead.metric.name} is {abs(lead.estimate.value):.1%} "
        f"{'higher' if lead.estimate.value > 0 else 'lower'} with it."
    )
    values = {each.label: yaml_text.value(each.value, in_flow=True) for each in side.settings}
    file.pin(recipe.variants, values, why, evidence.stem)
    file.write()
    return best, evidence


def _deciding_change(outcome: Outcome) -> MetricChange:
    change = outcome.comparisons[0].deciding
    assert change
    return change
