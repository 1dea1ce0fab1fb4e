"""Is a setting used where it was measured, and is the measurement sound? A setting is judged pinned or not."""

from collections.abc import Iterator, Sequence

from lsgctl.lint.evidence_scope import measured_settings, model_names, standing, uses
from lsgctl.problem import Location, Problem
from lsgctl.recipe import Evidence, Recipe
from lsgctl.recipe.evidence import listed
from lsgctl.recipe.meaning import is_default
from lsgctl.recipe.naming import engine_spelling

FEW_SAMPLES = 30
UNEQUAL_RATIO = 3


def check(recipe: Recipe, library: Sequence[Evidence]) -> Iterator[Problem]:
    pinned = [setting for setting in recipe.settings.values() if setting.pin]
    cited = [setting.pin.evidence for setting in pinned if setting.pin and setting.pin.evidence]
    known = list({each.location: each for each in (*library, *cited)}.values())
    used = [each for each in known if uses(recipe, each)]
    covered = {_what(recipe, each) for each in used if not standing(recipe, each).differences}
    for each in known:
        if each in used:
            yield from _in_use(recipe, each, _what(recipe, each) in covered)
        elif each.verdict == "better":
            yield from _suggestion(recipe, each)
    for setting in pinned:
        assert setting.pin
        name, evidence = engine_spelling(setting.label), setting.pin.evidence
        if is_default(setting, recipe.catalog):
            message = f"the pin of {name} repeats the default of {recipe.catalog.source}"
            yield Problem(setting.location, "note", "pin-repeats-default", message, "it still guards against a change")
        if evidence is None:
            yield Problem(
                setting.location,
                "note",
                "weak-evidence",
                f"the pin of {name} cites no evidence",
                "`lsgctl ab` makes some",
            )
        elif evidence not in used:
            message = (
                f"the pin of {name} cites {evidence.name}, which measured {_what(recipe, evidence) or 'something else'}"
            )
            yield Problem(setting.location, "warning", "outside-evidence", message)


def _in_use(recipe: Recipe, evidence: Evidence, covered: bool) -> Iterator[Problem]:
    what, differences = _what(recipe, evidence), standing(recipe, evidence).differences
    first = measured_settings(evidence, recipe.catalog)[0]
    at, see = recipe.locate(first.key), f"`lsgctl explain` shows {evidence.name}; `lsgctl ab` measures it here"
    if differences and not covered and evidence.verdict == "better":
        message = f"{what} is used outside what was measured: {'; '.join(differences)}"
        yield Problem(at, "warning", "outside-evidence", message, see)
    if differences:
        return
    if evidence.verdict == "worse":
        yield Problem(
            at, "warning", "against-evidence", f"{what} was measured as worse here ({evidence.headline()})", see
        )
    yield from _weaknesses(evidence, what, at)


def _weaknesses(evidence: Evidence, what: str, at: Location) -> Iterator[Problem]:
    counts = next(filter(None, (listed(result.get("samples")) for result in evidence.results)), [])
    faults = ["is inconclusive"] * (evidence.verdict == "inconclusive")
    if counts and min(counts) < FEW_SAMPLES:
        faults.append(f"is thin, with {min(counts)} samples")
    if counts and max(counts) > UNEQUAL_RATIO * min(counts):
        faults.append(f"has unequal samples, {' and '.join(map(str, counts))}")
    if faults:
        yield Problem(at, "note", "weak-evidence", f"the evidence for {what} ({evidence.name}) {' and '.join(faults)}")


def _suggestion(recipe: Recipe, evidence: Evidence) -> Iterator[Problem]:
    models = {name.lower() for name in listed(evidence.scope.get("model"))}
    if models and not models & model_names(recipe):
        return
    measured, stands = measured_settings(evidence, recipe.catalog), standing(recipe, evidence)
    already = all(each.key not in recipe.settings and is_default(each, recipe.catalog) for each in measured)
    if not (already or stands.differences or stands.has_unknowns):
        message = f"{_what(recipe, evidence)} was measured as better here ({evidence.headline()})"
        at = recipe.locate(measured[0].key if measured[0].key in recipe.settings else "model")
        yield Problem(at, "note", "missing-setting", message, f"pin it, with evidence: {evidence.name}")


def _what(recipe: Recipe, evidence: Evidence) -> str:
    return " ".join(
        engine_spelling(each.key)
        + ("" if each.value is True else f"{'=' if each.section == 'env' else ' '}{each.text}")
        for each in measured_settings(evidence, recipe.catalog)
    )
