"""What a report shows, as plain text and numbers, so that every format shows the same."""

from collections.abc import Sequence
from dataclasses import dataclass

from lsgctl.ab.analysis import Agreement, CandidateResult, Judge, summarise
from lsgctl.ab.changes import MetricChange
from lsgctl.ab.metrics import Verdict
from lsgctl.ab.records import WARM_UP, Arm

ARMS_TITLE = "Arms, in order"


@dataclass(frozen=True)
class Table:
    """One table of a report, with the sentences under it."""

    title: str
    headings: tuple[str, ...]
    rows: list[tuple[str, ...]]
    verdict: Verdict | None = None
    remarks: tuple[str, ...] = ()
    comparison: CandidateResult | None = None


@dataclass(frozen=True)
class Findings:
    """A whole report. `facts` describes the setup: engine, model, host and workload."""

    title: str
    facts: dict[str, str]
    arms: Sequence[Arm]
    comparisons: list[CandidateResult]
    tables: list[Table]


def analyse(arms: Sequence[Arm], titles: dict[str, str], judge: Judge) -> tuple[list[CandidateResult], list[Table]]:
    """Judges every candidate at every concurrency, and makes the tables. The last table lists the arms.

    `titles` has each candidate's title by its letter. With no candidates, as for `bench`, the tables show the
    baseline's own figures.
    """
    comparisons = [judge.result(arms, side, level) for side in titles for level in judge.levels]
    tables = [_of_comparison(each, titles[each.side]) for each in comparisons]
    if not titles:
        tables = [_of_one_arm(arm, level) for arm in arms if arm.failure is None for level in judge.levels]
    return comparisons, [*tables, _of_arms(arms)]


def percent(share: float) -> str:
    """A share as a signed percentage."""
    return f"{share * 100:+.2f}%"


def _of_comparison(comparison: CandidateResult, title: str) -> Table:
    remarks = [f"By {comparison.metric.name}: {comparison.reason}.", *comparison.caveats]
    if comparison.agreement and comparison.baseline_agreement:
        remarks.append(
            f"Greedy outputs: {_agreement(comparison.agreement)}. Between the A arms: "
            f"{_agreement(comparison.baseline_agreement)}."
        )
    if any(comparison.accept_lengths):
        before, after = (f"{each:.2f}" if each else "no drafting" for each in comparison.accept_lengths)
        remarks.append(f"Acceptance length: {before} to {after}.")
    headings = ("metric", "A", comparison.side, "change", "95% interval", "A/A noise", "pairs")
    name = f"{comparison.side}: {title}, at concurrency {comparison.concurrency}"
    return Table(name, headings, list(map(_row, comparison.changes)), comparison.verdict, tuple(remarks), comparison)


def _row(change: MetricChange) -> tuple[str, ...]:
    interval = "[{}, {}]".format(*map(percent, change.interval()))
    figures = f"{change.baseline:.2f}", f"{change.candidate:.2f}", percent(change.estimate.value)
    return change.metric.title, *figures, interval, percent(change.noise), str(change.pairs)


def _agreement(agreement: Agreement) -> str:
    return f"{agreement.identical:.0%} identical, and on average the same for the first {agreement.common_start:.0%}"


def _of_one_arm(arm: Arm, level: int) -> Table:
    measurement = arm.at(level)
    rows: list[tuple[str, ...]] = [
        (metric.title, f"{each.value:.2f}", "[{:.2f}, {:.2f}]".format(*each.interval()))
        for metric, each in summarise(measurement).items()
    ]
    remarks = (f"Acceptance length: {measurement.accept_length:.2f}.",) if measurement.accept_length else ()
    return Table(f"At concurrency {level}", ("metric", "value", "95% interval"), rows, remarks=remarks)


def _of_arms(arms: Sequence[Arm]) -> Table:
    rows: list[tuple[str, ...]] = []
    for arm in arms:
        requests = sum(len(each.samples) for each in arm.measurements)
        errors = [f"{count}: {cause}" for each in arm.measurements for cause, count in each.errors.items()]
        outcome = f"left out: {arm.failure}" if arm.failure else "noise only" if arm.side == WARM_UP else "counted"
        hit_rate = "-" if arm.pool_hit_rate is None else f"{arm.pool_hit_rate:.1%}"
        failed = "; ".join(errors) or "0"
        rows.append((arm.side, f"{arm.start_seconds:.0f} s", str(requests), failed, hit_rate, outcome))
    return Table(ARMS_TITLE, ("arm", "start", "requests", "failed", "pool hits", "outcome"), rows)
