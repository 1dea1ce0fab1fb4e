"""Carries out `lsgctl ab` and `lsgctl bench`, from the plan to the findings. Importing it needs the `ab` extra."""

import itertools
import os
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from lsgctl.ab import pinning, results_folder
from lsgctl.ab.analysis import Judge
from lsgctl.ab.arm_server import api_key_of
from lsgctl.ab.client import Client
from lsgctl.ab.evidence import Outcome, default_folder, write_outcomes
from lsgctl.ab.findings import Findings, analyse
from lsgctl.ab.meter import STALL_SECONDS, Meter
from lsgctl.ab.metrics import Metric
from lsgctl.ab.order import Order
from lsgctl.ab.plan import Plan
from lsgctl.ab.records import BASELINE, Arm
from lsgctl.ab.runner import Countdown, run_arms
from lsgctl.ab.schedule import Rounds
from lsgctl.ab.verdict import VerdictRule
from lsgctl.ab.workload import Traffic
from lsgctl.amounts import counted
from lsgctl.errors import LsgctlError
from lsgctl.masking import mask_passwords
from lsgctl.paths import relative_path
from lsgctl.recipe import Overrides, Recipe
from lsgctl.recipe.secrets import API_KEY_VARIABLE
from lsgctl.serve.display import Display
from lsgctl.serve.records import runs


class Conduct(NamedTuple):
    """How a run is carried out. Each field is the option of that name."""

    out: Path | None = None
    fresh: bool = False
    python: str | None = None
    stall_timeout: float = STALL_SECONDS


class Filing(NamedTuple):
    """What becomes of the evidence. Each field is the option of that name."""

    pin: bool = False
    keep: bool = False
    name: str | None = None


class Comparison(NamedTuple):
    """What `compare` found. `evidence` has a file for each of the `outcomes`."""

    findings: Findings
    folder: Path
    outcomes: list[Outcome]
    evidence: list[Path]


def judge_for(workload: Traffic, candidates: int, metric: Metric, min_change: float, rounds: Rounds) -> Judge:
    """The judge of so many candidates. `min_change` is a share, such as 0.01."""
    rule = VerdictRule(min_change, comparisons=max(1, candidates * len(workload.concurrencies)))
    return Judge(metric, rule, rounds, workload.concurrencies, greedy=not workload.temperature)


def compare(plan: Plan, judge: Judge, overrides: Overrides, conduct: Conduct, filing: Filing) -> Comparison:
    """Runs the arms that the plan's folder lacks, and writes the evidence. A pin is only tried out, beforehand."""
    baseline = plan.baseline.recipe
    if filing.pin or filing.keep:
        pinning.require_writable(baseline)
    if filing.pin:
        pinning.require_editable(baseline, plan.candidates)
    folder = conduct.out or default_folder(plan)
    results_folder.require_own_reports(folder)
    with measuring(folder, conduct, plan.fingerprint()) as meter:
        run_arms(plan, meter, judge, Display())
    findings = findings_of(plan, meter.journal.arms, judge)
    caveats = [
        "The run was interrupted and resumed, so its arms lie further apart in time."
    ] * meter.journal.interrupted
    outcomes = write_outcomes(plan, folder, findings.comparisons, overrides, filing.name, caveats)
    paths = [
        pinning.file_evidence(each, baseline.path) if filing.keep else folder / f"{each.name}.yaml" for each in outcomes
    ]
    return Comparison(findings, folder, outcomes, paths)


@contextmanager
def measuring(folder: Path, conduct: Conduct, fingerprint: str) -> Iterator[Meter]:
    """A meter for a command. After Ctrl-C or SIGTERM, the error says how to go on."""
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with Meter(folder, conduct.python, conduct.stall_timeout, conduct.fresh, fingerprint) as meter:
            try:
                yield meter
            except KeyboardInterrupt:
                kept = f"{len(meter.journal.finished)} finished arm(s) kept in {relative_path(folder)}"
                hint = "run the same command again to go on from there"
                raise LsgctlError(f"interrupted, with {kept}", hint=hint) from None
    finally:
        signal.signal(signal.SIGTERM, earlier)


def findings_of(plan: Plan, arms: Sequence[Arm], judge: Judge) -> Findings:
    """Judges each of the plan's candidates by the arms that were run."""
    recipe, host = plan.baseline.recipe, plan.host
    gpus = "".join(f", {name}" for name in dict.fromkeys(device.name for device in host.devices))
    facts = {
        "description": recipe.description,
        "engine": str(recipe.engine),
        "model": recipe.model.name or recipe.model.checkpoint,
        "host": f"{host.cpu_name}, {host.cores} cores{gpus}",
    }
    titles = {side.letter: side.title for side in plan.candidates}
    return _findings(recipe.label, facts, arms, plan.workload, titles, judge)


def bench_recipe(plan: Plan, conduct: Conduct) -> Findings:
    """Measures a plan without candidates on one fresh server. Its samples are kept only if there is a folder."""
    display = Display()
    display.progress(f"starting {plan.baseline.title}")
    order = Order(plan.baseline.recipe, plan.workload, on_sample=Countdown(display, BASELINE, plan.workload.total()))
    with (
        tempfile.TemporaryDirectory() as scratch,
        measuring(conduct.out or Path(scratch), conduct, plan.fingerprint()) as meter,
    ):
        arm = meter.take(order)
    if arm.failure:
        raise LsgctlError(f"the server failed: {arm.failure}")
    return findings_of(plan, [arm], Judge(levels=plan.workload.concurrencies))


def bench_running_server(url_or_id: str, recipe: Recipe | None, workload: Traffic, stall_seconds: float) -> Findings:
    """Measures a server that is up already, given by its URL or by its id in `lsgctl ps`."""
    is_url = "://" in url_or_id
    url = url_or_id.rstrip("/").removesuffix("/v1") if is_url else runs.find(url_or_id, live_only=True).url
    api_key = (recipe and api_key_of(recipe)) or os.environ.get(API_KEY_VARIABLE)
    display, done = Display(), itertools.count(1)
    measured = Client(url, api_key, stall_seconds).measure(
        workload, lambda *_: display.progress("measuring", counted(next(done), "request"))
    )
    return _findings(url, {}, [Arm(BASELINE, measured)], workload, {}, Judge(levels=workload.concurrencies))


def _findings(
    title: str,
    facts: dict[str, str],
    arms: Sequence[Arm],
    workload: Traffic,
    candidates: dict[str, str],
    judge: Judge,
) -> Findings:
    stated = {name: mask_passwords(fact) for name, fact in facts.items() if fact} | {"workload": str(workload)}
    results, tables = analyse(arms, candidates, judge)
    return Findings(mask_passwords(title), stated, arms, results, tables)
