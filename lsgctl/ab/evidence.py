"""A candidate's result as an evidence file, and as a pin in the recipe."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from lsgctl import cluster
from lsgctl.ab.analysis import CandidateResult
from lsgctl.ab.changes import MetricChange
from lsgctl.ab.metrics import Verdict
from lsgctl.ab.plan import Plan, Side
from lsgctl.catalog.releases import with_release
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically
from lsgctl.recipe.evidence import NO_GPU
from lsgctl.recipe.resolving.launch_settings import without_literal_secrets
from lsgctl.recipe.writing import yaml_text
from lsgctl.recipe.writing.recipe_file import RecipeFile


class Outcome(NamedTuple):
    """`comparisons` has one a concurrency. The first leads, and the verdict is its own unless another is opposed."""

    side: Side
    comparisons: list[CandidateResult]
    name: str
    text: str
    verdict: Verdict


def result_of(change: MetricChange, suffix: str = "") -> dict[str, Any]:
    return {
        "metric": change.metric.title + suffix,
        "baseline": round(change.baseline, 3),
        "candidate": round(change.candidate, 3),
        "change": round(100 * change.estimate.value, 2),
        "interval": [round(100 * bound, 2) for bound in change.estimate.interval()],
        "noise": round(100 * change.noise, 2),
        "samples": change.pairs,
    }


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", re.sub(r"\b(?:env|args)\.", "", text.lower())).strip("-.")[:80]


def outcome_of(
    plan: Plan, side: Side, comparisons: Sequence[CandidateResult], caveats: Sequence[str], name: str | None
) -> Outcome | None:
    """None for a candidate that never finished."""
    own = [each for each in comparisons if each.side == side.letter and each.deciding]
    if not own:
        return None
    verdicts = {each.verdict for each in own}
    verdict = Verdict.INCONCLUSIVE if verdicts >= {Verdict.BETTER, Verdict.WORSE} else own[0].verdict
    several = len(own) > 1
    results = [
        result_of(change, f", at concurrency {each.concurrency}" * several)
        for each in own
        for change in sorted(each.changes, key=lambda change: change.metric != each.metric)
    ]
    recipe, safe = plan.baseline.recipe, without_literal_secrets(side.recipe)

    def before(key: str) -> str:
        return "not set" if not (old := recipe.get(key)) else "otherwise" if safe.settings[key].secret else old.text

    was = ", ".join(f"{each.label} {before(each.key)}" for each in side.settings)
    method = (
        f"A fresh server an arm, in the order warm-up, A, B, A, {plan.rounds} round(s); "
        f"{plan.workload}. A has {was or 'the recipe as it is'}."
    )
    notes = [*caveats, *(caveat for each in own for caveat in each.caveats)]
    notes += [
        f"At concurrency {each.concurrency} it is {each.verdict}: {each.reason}."
        for each in own
        if each.verdict is Verdict.INCONCLUSIVE or each.verdict != verdict
    ]
    notes += [f"B also ran on {side.recipe.engine}."] * (side.recipe.engine != recipe.engine)
    setting = [
        line
        for section in ("env", "args")
        for line in yaml_text.section(
            section,
            [
                yaml_text.setting_line(safe.settings[each.key], safe.catalog)
                for each in side.settings
                if each.section == section
            ],
        )
    ] + [f"unset: {yaml_text.data(side.dropped)}"] * bool(side.dropped)
    levels = [each.concurrency for each in own if each.verdict == verdict] or [each.concurrency for each in own]
    lines = [
        "schema: 1",
        f"source: {yaml_text.scalar(f'lsgctl ab on {recipe.label}')}",
        f'date: "{datetime.now(UTC):%Y-%m-%d}"',
        f"method: {yaml_text.scalar(method)}",
    ]
    lines += yaml_text.section("setting", setting) or ["setting: {}"]
    lines += yaml_text.section(
        "scope", [f"{key}: {yaml_text.data(value)}" for key, value in _scope(plan, levels).items()]
    )
    lines += [
        f"verdict: {verdict}",
        "results:  # change, interval (95%) and noise are percentages of A",
        *(f"  - {yaml_text.data(each)}" for each in results),
    ]
    lines += yaml_text.section("caveats", [f"- {yaml_text.scalar(note)}" for note in notes])
    default_name = slug(f"{os.path.basename(recipe.model.name or recipe.model.checkpoint)} {side.title}")
    return Outcome(side, own, slug(name) if name else default_name, "\n".join(lines) + "\n", verdict)


def keep(outcome: Outcome, recipe_path: Path) -> Path:
    """Into the nearest evidence/ folder above the recipe, or a new one beside it. No other file is replaced."""
    folders = [each / "evidence" for each in recipe_path.parents]
    folder = next((each for each in folders[:3] if each.is_dir()), folders[0])
    names = (folder / f"{outcome.name}{f'-{number}' * (number > 1)}.yaml" for number in count(1))
    path = next(each for each in names if not each.exists() or each.read_text(encoding="utf-8") == outcome.text)
    write_atomically(path, outcome.text)
    return path


def pin_best(plan: Plan, outcomes: Sequence[Outcome]) -> tuple[Outcome, Path]:
    winners = [each for each in outcomes if each.verdict is Verdict.BETTER]
    if not winners:
        said = ", ".join(f"{each.side.title} is {each.verdict}" for each in outcomes) or "no candidate finished"
        raise LsgctlError(
            f"nothing was pinned: {said}",
            hint="only a setting that is better gets a pin; more --requests or --rounds may settle it",
        )
    best = max(winners, key=lambda each: abs(_lead(each).estimate.value))
    recipe, side = plan.baseline.recipe, best.side
    if side.dropped or not side.settings or side.recipe.engine != recipe.engine:
        raise LsgctlError(
            f"{side.title} is better, but a pin can only set things", hint="edit the recipe; --keep files the evidence"
        )
    file = RecipeFile(str(recipe.path))
    for key in (each.key for each in side.settings):
        current = file.recipe(recipe.variants)
        setting = current.settings.get(key)
        if setting and (path := file.path_of(setting)) and (path[0] == "variants") == bool(recipe.variants):
            file.remove(path, setting, current)
    lead, evidence = _lead(best), keep(best, recipe.path)
    why = (
        f"Measured {lead.metric.name} is {abs(lead.estimate.value):.1%} "
        f"{'higher' if lead.estimate.value > 0 else 'lower'} with it."
    )
    values = {each.label: yaml_text.value(each.value, in_flow=True) for each in side.settings}
    file.pin(recipe.variants, values, why, evidence.stem)
    file.write()
    return best, evidence


def _lead(outcome: Outcome) -> MetricChange:
    change = outcome.comparisons[0].deciding
    assert change
    return change


def _scope(plan: Plan, levels: list[int]) -> dict[str, Any]:
    recipe, host = plan.baseline.recipe, plan.host
    on_cpu = recipe.text("args.device") == "cpu"
    gpus = (
        [NO_GPU]
        if on_cpu
        else list(dict.fromkeys(device.name for device in host.devices)) or list(dict.fromkeys(recipe.hardware.gpu))
    )
    scope = {
        "model": recipe.model.name or recipe.model.checkpoint,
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
