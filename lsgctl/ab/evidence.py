"""Writes a candidate's result as an evidence file."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from lsgctl import cluster
from lsgctl.ab.analysis import CandidateResult
from lsgctl.ab.changes import MetricChange
from lsgctl.ab.metrics import Verdict
from lsgctl.ab.plan import Plan, Side
from lsgctl.catalog.releases import with_release
from lsgctl.files import write_atomically
from lsgctl.masking import mask_passwords
from lsgctl.recipe import Overrides, Recipe
from lsgctl.recipe.evidence import NO_GPU
from lsgctl.recipe.reading.selection import kind_of
from lsgctl.recipe.resolving.launch_settings import without_literal_secrets
from lsgctl.recipe.secrets import masked_value, shown_value
from lsgctl.recipe.writing import yaml_text
from lsgctl.serve import Options
from lsgctl.serve.launching import environment
from lsgctl.serve.launching.processes import plan as processes_of


class Outcome(NamedTuple):
    """The evidence for one candidate: its file's `name` and `text`, and the verdict.

    `comparisons` has one result for each concurrency. The first result gives the verdict, unless one says better and
    another worse, which is inconclusive.
    """

    side: Side
    comparisons: list[CandidateResult]
    name: str
    text: str
    verdict: Verdict


def result_of(change: MetricChange, suffix: str = "") -> dict[str, Any]:
    """A change as an entry of an evidence file's `results`, in percent."""
    return {
        "metric": change.metric.title + suffix,
        "baseline": round(change.baseline, 3),
        "candidate": round(change.candidate, 3),
        "change": round(100 * change.estimate.value, 2),
        "interval": [round(100 * bound, 2) for bound in change.interval()],
        "noise": round(100 * change.noise, 2),
        "samples": change.pairs,
    }


def starts_of(change: MetricChange) -> dict[str, int]:
    """How many fresh servers of each side a change rests on."""
    return {"baseline": change.starts.baseline, "candidate": change.starts.rounds}


def slug(text: str) -> str:
    """The text as a file name."""
    return re.sub(r"[^a-z0-9.]+", "-", re.sub(r"\b(?:env|args)\.", "", text.lower())).strip("-.")[:80]


def write_outcomes(
    plan: Plan,
    folder: Path,
    results: Sequence[CandidateResult],
    overrides: Overrides,
    name: str | None,
    caveats: Sequence[str],
    command: str = "ab",
) -> list[Outcome]:
    """Writes an evidence file into the folder for each candidate that finished, and returns its outcome."""
    caveats = list(caveats)
    if changed := [*(text.partition("=")[0] for text in overrides.set), *overrides.unset]:
        caveats.append(f"Both sides ran with {', '.join(changed)} changed on the command line.")
    if inherited := environment.inherited(processes_of(plan.baseline.recipe, Options())[0], os.environ):
        caveats.append(f"The shell set {', '.join(inherited)} for each side whose recipe does not.")
    outcomes: list[Outcome] = []
    for side in plan.candidates:
        own_name = f"{name}-{side.letter}" if name and len(plan.candidates) > 1 else name
        if outcome := _outcome(plan, side, results, caveats, own_name, command):
            outcome = outcome._replace(name=_free_name(folder, outcome.name, [each.name for each in outcomes]))
            write_atomically(folder / f"{outcome.name}.yaml", outcome.text)
            outcomes.append(outcome)
    return outcomes


def default_folder(plan: Plan) -> Path:
    """Where a run goes without --out. The same plan gives the same folder, which is how a run resumes."""
    return Path("lsgctl-results", f"{slug(plan.baseline.recipe.label)}-{plan.fingerprint()[:8]}")


def _free_name(folder: Path, wanted: str, taken: Sequence[str]) -> str:
    """The wanted name, with a number added if another candidate, or a file that is not evidence, has that name."""

    def is_free(name: str) -> bool:
        path = folder / f"{name}.yaml"
        return name not in taken and (not path.exists() or kind_of(str(path.absolute())) == "evidence")

    return next(filter(is_free, chain([wanted], (f"{wanted}-{number}" for number in count(2)))))


def _outcome(
    plan: Plan,
    side: Side,
    comparisons: Sequence[CandidateResult],
    caveats: Sequence[str],
    name: str | None,
    command: str,
) -> Outcome | None:
    """The evidence for one candidate, or None if it never finished an arm."""
    own = [each for each in comparisons if each.side == side.letter and each.deciding]
    if not own:
        return None
    verdicts = {each.verdict for each in own}
    verdict = Verdict.INCONCLUSIVE if verdicts >= {Verdict.BETTER, Verdict.WORSE} else own[0].verdict
    several = len(own) > 1
    results = [
        result_of(change, f", at concurrency {each.concurrency}" if several else "")
        for each in own
        for change in sorted(each.changes, key=lambda change: change.metric != each.metric)
    ]
    recipe, safe = plan.baseline.recipe, without_literal_secrets(side.recipe)

    def before(key: str) -> str:
        old, (section, _, variable) = recipe.get(key), key.partition(".")
        if not old and not (section == "env" and variable in os.environ):
            return "not set"
        if safe.settings[key].secret:
            return "set to another secret"
        return shown_value(old, recipe) if old else f"{masked_value(variable, os.environ[variable])}, from the shell"

    was = ", ".join(f"{each.label} {before(each.key)}" for each in side.settings)
    assert own[0].deciding
    starts = own[0].deciding.starts
    method = (
        f"A fresh server for each arm, in the order {'warm-up, ' if starts.with_warm_up else ''}A, B, A, "
        f"{starts.rounds} round(s); "
        f"{plan.workload}. A has {was or 'the recipe as it is'}."
    )
    notes = [*caveats, *(caveat for each in own for caveat in each.caveats)]
    notes += [
        f"At concurrency {each.concurrency} it is {each.verdict}: {each.reason}."
        for each in own
        if each.verdict is Verdict.INCONCLUSIVE or each.verdict != verdict
    ]
    if side.recipe.engine != recipe.engine:
        notes.append(f"{side.letter} ran on another engine than A: {side.recipe.engine}.")
    levels = [each.concurrency for each in own if each.verdict == verdict] or [each.concurrency for each in own]
    lines = [
        "schema: 1",
        f"source: {yaml_text.scalar(f'lsgctl {command} on {recipe.label}')}",
        f'date: "{datetime.now(UTC):%Y-%m-%d}"',
        f"method: {yaml_text.scalar(method)}",
    ]
    lines += yaml_text.section("setting", _setting_lines(side, safe)) or ["setting: {}"]
    scope = [f"{key}: {yaml_text.data(value)}" for key, value in _scope(plan, levels).items()]
    lines += yaml_text.section("scope", scope)
    lines += [
        f"verdict: {verdict}",
        f"starts: {yaml_text.data(starts_of(own[0].deciding))}",
        "results:  # change, interval (95%) and noise are percentages of A",
        *(f"  - {yaml_text.data(each)}" for each in results),
    ]
    lines += yaml_text.section("caveats", [f"- {yaml_text.scalar(note)}" for note in notes])
    default_name = slug(f"{os.path.basename(recipe.model.name or safe.model.checkpoint)} {side.title}")
    return Outcome(side, own, slug(name) if name else default_name, "\n".join(lines) + "\n", verdict)


def _setting_lines(side: Side, safe: Recipe) -> list[str]:
    """What the candidate changes, as YAML. `safe` is its recipe without literal secrets."""
    lines = []
    for section in ("env", "args"):
        settings = [safe.settings[each.key] for each in side.settings if each.section == section]
        lines += yaml_text.section(section, [yaml_text.setting_line(each, safe.catalog) for each in settings])
    if side.dropped:
        lines.append(f"unset: {yaml_text.data(side.dropped)}")
    return lines


def _scope(plan: Plan, levels: list[int]) -> dict[str, Any]:
    """The setup that was measured, which is where the evidence holds."""
    recipe, host = plan.baseline.recipe, plan.host
    on_cpu = recipe.text("args.device") == "cpu"
    gpus = [NO_GPU] if on_cpu else list(dict.fromkeys([device.name for device in host.devices] or recipe.hardware.gpu))
    scope = {
        "model": recipe.model.name or mask_passwords(recipe.model.checkpoint),
        "hardware": recipe.hardware.name if recipe.hardware.name != "auto" else None,
        "gpu": gpus[0] if len(gpus) == 1 else gpus,
        "cpu": host.cpu_name,
        "cores": host.cores,
        "engine": str(with_release(recipe.engine)),
        "tp": recipe.number("args.tp-size", 1),
        "nodes": cluster.nodes_of(recipe),
        "concurrency": levels[0] if len(levels) == 1 else levels,
    }
    return {key: value for key, value in scope.items() if value}
