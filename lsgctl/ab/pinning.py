"""Files a result's evidence beside the recipe, and pins a winning setting in the recipe."""

import os
from collections.abc import Sequence
from itertools import chain, count, product
from pathlib import Path

from lsgctl.ab.changes import MetricChange
from lsgctl.ab.evidence import Outcome
from lsgctl.ab.metrics import Verdict
from lsgctl.ab.plan import Plan, Side
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically
from lsgctl.paths import is_installed_data
from lsgctl.recipe import Library, Recipe, Selection, resolve
from lsgctl.recipe.evidence import listed
from lsgctl.recipe.naming import canonical_key
from lsgctl.recipe.writing import yaml_text
from lsgctl.recipe.writing.recipe_file import RecipeFile, add_pin, remove_empty_pins, remove_if_empty, save
from lsgctl.recipe.writing.text_editor import Keys, TextEditor


def require_writable(recipe: Recipe) -> None:
    """Refuses a recipe whose folder cannot take evidence or a pin, before any time is spent on measuring it."""
    if is_installed_data(recipe.path) or not os.access(recipe.path.parent, os.W_OK):
        hint = f"measure a recipe of your own with `extends: {recipe.name}`"
        raise LsgctlError(f"{recipe.name} cannot be changed", hint=hint)


def require_editable(recipe: Recipe, candidates: Sequence[Side], may_drop: bool = False) -> None:
    """Tries each candidate's pin in memory, so that an impossible edit is refused before the measurement."""
    pinnable = [side for side in candidates if _is_pinnable(recipe, side, may_drop)]
    if not pinnable:
        hint = "a pin cannot drop a setting or change the engine; --keep saves the evidence without one"
        raise LsgctlError("no candidate could be pinned", hint=hint)
    if not os.access(os.path.dirname(os.path.realpath(recipe.path)), os.W_OK):
        raise LsgctlError(f"{recipe.name} is a link to a file that cannot be changed")
    for side in pinnable:
        _with_pin(recipe, side, "A trial.", None)


def file_evidence(outcome: Outcome, recipe_path: Path) -> Path:
    """Saves evidence where the recipe can cite it, and returns the path.

    The file goes into an evidence/ folder beside the recipe or up to two levels above, or else into a new folder
    beside the recipe. If a file with other content has the name, a number is added.
    """
    folders = [each / "evidence" for each in recipe_path.parents]
    folder = next((each for each in folders[:3] if each.is_dir()), folders[0])
    suffixes = chain([""], (f"-{number}" for number in count(2)))
    names = (folder / f"{outcome.name}{suffix}.yaml" for suffix in suffixes)
    path = next(
        each for each in names if not each.exists() or (each.is_file() and each.read_bytes() == outcome.text.encode())
    )
    write_atomically(path, outcome.text)
    return path


def pin_best(plan: Plan, outcomes: Sequence[Outcome], may_drop: bool = False) -> tuple[Outcome, Path]:
    """Pins the candidate that improved the most in the recipe's file, and returns it with its evidence's path.

    With `may_drop`, the settings that the candidate lacks are taken out of the recipe too.
    """
    winners = [each for each in outcomes if each.verdict is Verdict.BETTER]
    if not winners:
        said = ", ".join(f"{each.side.title} is {each.verdict}" for each in outcomes) or "no candidate finished"
        hint = "only a setting that is better gets a pin; more --requests or a higher --max-rounds may settle it"
        raise LsgctlError(f"nothing was pinned: {said}", hint=hint)
    best = max(winners, key=lambda each: abs(_deciding_change(each).estimate.value))
    if not _is_pinnable(plan.baseline.recipe, best.side, may_drop):
        message = f"{best.side.title} is better, but a pin cannot drop a setting or change the engine"
        raise LsgctlError(message, hint="edit the recipe by hand; --keep saves the evidence")
    lead, evidence = _deciding_change(best), file_evidence(best, plan.baseline.recipe.path)
    direction = "higher" if lead.estimate.value > 0 else "lower"
    costs = "".join(f", but {trade}" for trade in best.comparisons[0].trades[:1])
    how = "with it" if best.side.settings else f"without {', '.join(best.side.dropped)}"
    why = f"Measured {lead.metric.name} is {abs(lead.estimate.value):.1%} {direction} {how}{costs}."
    save([_with_pin(plan.baseline.recipe, best.side, why, evidence.stem)])
    return best, evidence


def _is_pinnable(recipe: Recipe, side: Side, may_drop: bool) -> bool:
    is_an_edit = may_drop if side.dropped else bool(side.settings)
    return is_an_edit and side.recipe.engine == recipe.engine


def _with_pin(recipe: Recipe, side: Side, why: str, evidence: str | None) -> RecipeFile:
    """The recipe's file with the side's settings pinned, in its last variant if it has any. Nothing is saved."""
    file, selection = RecipeFile(str(recipe.path)), Selection(str(recipe.path), recipe.variants)
    layer = ["variants", recipe.variants[-1]] if recipe.variants else []
    keys = {each.key for each in side.settings} | set(side.dropped)
    values = {each.label: yaml_text.value(each.value, in_flow=True) for each in side.settings}

    def edit(editor: TextEditor) -> None:
        places: list[Keys] = [layer]
        for index in range(len(editor.data([*layer, "pins"]) or ())):
            places.append([*layer, "pins", index])
        for place, section in product(places, ("env", "args")):
            for name in editor.data([*place, section]) or ():
                if canonical_key(f"{section}.{name}", recipe.catalog) in keys:
                    editor.remove([*place, section, name])
                    remove_if_empty(editor, [*place, section])
        remove_empty_pins(editor, layer)
        if not editor.has(layer):
            editor.put(layer, "{}")
        if values:
            add_pin(editor, layer, values, why, evidence)
        if side.dropped:
            edited = resolve(selection, library=Library({file.path: editor.text})).recipe
            _unset(editor, layer, [key for key in side.dropped if edited and edited.get(key)])
        if not values:  # A pin needs a setting, so a comment has the reason.
            see = f" See the evidence {evidence}." if evidence else ""
            editor.comment(layer or ["schema"], [why + see])

    file.edit(edit)
    before, after = (resolve(selection, library=Library({file.path: text})) for text in (file.original, file.text))
    errors = [[each.message for each in result.problems if each.severity == "error"] for result in (before, after)]
    if added := [message for message in errors[1] if message not in errors[0]]:
        raise LsgctlError(f"a pin would break {recipe.name}: {added[0]}", hint="--keep saves only the evidence")
    return file


def _unset(editor: TextEditor, layer: Keys, keys: Sequence[str]) -> None:
    """Drops settings that the layer inherits."""
    if keys:
        editor.put([*layer, "unset"], yaml_text.data([*listed(editor.data([*layer, "unset"])), *keys]))


def _deciding_change(outcome: Outcome) -> MetricChange:
    change = outcome.comparisons[0].deciding
    assert change
    return change
