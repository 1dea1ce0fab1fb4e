"""Judges each candidate against the baseline, from the arms that were run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from statistics import fmean

import numpy as np

from lsgctl.ab.changes import MILLISECONDS, MetricChange, Paired, Round, changes
from lsgctl.ab.metrics import DECODE, THROUGHPUT, TTFT_PERCENTILES, Metric, Verdict
from lsgctl.ab.records import BASELINE, WARM_UP, Arm, Measurement
from lsgctl.ab.schedule import Rounds, remaining
from lsgctl.ab.stats import Bootstrap, Estimate
from lsgctl.ab.verdict import VerdictRule


@dataclass(frozen=True)
class Agreement:
    """How far the greedy outputs of two arms are the same."""

    identical: float  # the share of outputs that are the same to the end
    common_start: float  # mean share of an output that comes before the first difference


@dataclass(frozen=True)
class CandidateResult:
    """One candidate against the baseline at one concurrency. `changes` is empty if the candidate never finished."""

    side: str
    concurrency: int
    metric: Metric
    verdict: Verdict
    reason: str
    changes: tuple[MetricChange, ...] = ()
    agreement: Agreement | None = None
    baseline_agreement: Agreement | None = None
    accept_lengths: tuple[float | None, float | None] = (None, None)
    caveats: tuple[str, ...] = ()
    trades: tuple[str, ...] = ()  # The metrics that go against the verdict, as in "TTFT p50 is 4.0% worse".

    @property
    def deciding(self) -> MetricChange | None:
        """The change in the metric that decides the verdict."""
        return next((change for change in self.changes if change.metric == self.metric), None)


@dataclass(frozen=True)
class Judge:
    """How a run's candidates are judged. `levels` are its concurrencies. With `greedy`, outputs are compared too."""

    metric: Metric = DECODE
    rule: VerdictRule = field(default_factory=VerdictRule)
    rounds: Rounds = field(default_factory=Rounds)
    levels: Sequence[int] = (1,)
    greedy: bool = False
    bootstrap: Bootstrap = field(default_factory=Bootstrap)

    def next_sides(self, arms: Sequence[Arm], candidates: Sequence[str]) -> list[str]:
        """The sides of the arms that have to run next. It is empty when the run is over."""

        def is_open(side: str) -> bool:
            return any(
                self.rule.is_open(each, level) for level in self.levels for each in self.deciding(arms, side, level)
            )

        return remaining([arm.side for arm in arms if arm.failure is None], candidates, self.rounds, is_open)

    def deciding(self, arms: Sequence[Arm], side: str, concurrency: int) -> list[MetricChange]:
        """The change in the deciding metric alone, if there is one. That is quicker to work out than a whole result."""
        paired = _paired(arms, side, concurrency)
        return self._changes(paired, concurrency, self.metric) if paired else []

    def result(self, arms: Sequence[Arm], side: str, concurrency: int) -> CandidateResult:
        """Compares one candidate with the A arms that ran just before and after it, at one concurrency.

        A candidate that fails requests which the baseline answers is never called better.
        """
        failures = [arm.failure for arm in arms if arm.side == side and arm.failure]
        if not (paired := _paired(arms, side, concurrency)):
            reason = f"its arm failed: {failures[-1]}" if failures else "its arms did not all run"
            return CandidateResult(side, concurrency, self.metric, Verdict.INCONCLUSIVE, reason)

        found = self._changes(paired, concurrency)
        judged = {change.metric: self.rule.judge(change, concurrency) for change in found}
        verdict, reason = judged.get(self.metric, (Verdict.INCONCLUSIVE, "no request gave two tokens in every arm"))
        if verdict is Verdict.BETTER and (lost := _lost_requests(paired)):
            verdict = Verdict.INCONCLUSIVE
            reason = f"it is faster, but failed {lost} requests that the baseline answered"

        caveats = [f"An arm of {side} failed and was left out: {failure}" for failure in failures]
        sent = len(paired.arms[paired.candidate[0]].samples)
        if unpaired := sent - len(paired.rows):
            caveats.append(f"{unpaired} of {sent} requests failed in some arm, and are in no pair.")
        trades = () if verdict is Verdict.INCONCLUSIVE else tuple(self._trades(found, verdict, concurrency))
        both_sides = paired.candidate * 2, paired.before + paired.after
        return CandidateResult(
            side,
            concurrency,
            self.metric,
            verdict,
            reason,
            tuple(found),
            agreement=_agreement(paired, *both_sides) if self.greedy else None,
            baseline_agreement=_agreement(paired, paired.before, paired.after) if self.greedy else None,
            accept_lengths=(_accept_length(paired, paired.baseline), _accept_length(paired, paired.candidate)),
            caveats=(*caveats, *(f"The verdict is {verdict}, but {trade}." for trade in trades)),
            trades=trades,
        )

    def _changes(self, paired: Paired, concurrency: int, only: Metric | None = None) -> list[MetricChange]:
        share = self.rounds.share_of_error(len(paired.candidate))
        found = changes(paired, replace(self.bootstrap, wave=concurrency), only)
        return [replace(change, share_of_error=share) for change in found]

    def _trades(self, found: Sequence[MetricChange], verdict: Verdict, concurrency: int) -> Iterator[str]:
        """The metrics that go against the verdict. One that only the requests show is told too, as a doubt."""
        for change in found:
            if change.is_gain != (verdict is Verdict.BETTER) and self.rule.shows_in_requests(change, concurrency):
                is_sure = self.rule.judge(change, concurrency)[0] is not Verdict.INCONCLUSIVE
                direction = Verdict.BETTER if change.is_gain else Verdict.WORSE
                size = f"{abs(change.estimate.value):.1%}"
                yield f"{change.metric.name} {'is' if is_sure else 'may be'} {size} {direction}"


def _paired(arms: Sequence[Arm], side: str, concurrency: int) -> Paired | None:
    """The side's rounds at one concurrency, or None if it has finished none."""
    good = [arm for arm in arms if arm.failure is None and arm.side != WARM_UP]
    rounds = [
        Round(*(arm.at(concurrency) for arm in three))
        for three in zip(good, good[1:], good[2:], strict=False)
        if [arm.side for arm in three] == [BASELINE, side, BASELINE]
    ]
    others = [arm.at(concurrency) for arm in good if arm.side == BASELINE]
    warm_up = next((arm.at(concurrency) for arm in arms if arm.failure is None and arm.side == WARM_UP), None)
    return Paired(rounds, others, warm_up) if rounds else None


def summarise(measurement: Measurement) -> dict[Metric, Estimate]:
    """The figures of one arm by itself, with their intervals, as `lsgctl bench` shows them."""
    paired = Paired([Round(measurement, measurement, measurement)])
    bootstrap = Bootstrap(wave=measurement.concurrency, median_draws=2_000)
    figures = {}
    if len(decode := paired.table(lambda sample: sample.decode_time)):
        figures[DECODE] = bootstrap.median(decode * MILLISECONDS)
    if len(ttft := paired.table(lambda sample: sample.ttft)):
        estimates = bootstrap.percentiles(ttft * MILLISECONDS, list(TTFT_PERCENTILES))
        figures.update(zip(TTFT_PERCENTILES.values(), estimates, strict=True))
    tokens, latency = paired.tokens_and_latency()
    if len(tokens):
        whole = np.array([measurement.throughput])
        figures[THROUGHPUT] = bootstrap.throughput(whole, tokens, latency, lambda rates: rates[..., 0])
    return figures


def _lost_requests(paired: Paired) -> int:
    """How many requests the candidate failed although both of its A arms answered them."""
    answered = [{sample.key for sample in arm.answered} for arm in paired.arms]
    rounds = zip(paired.before, paired.candidate, paired.after, strict=True)
    return sum(len((answered[before] & answered[after]) - answered[candidate]) for before, candidate, after in rounds)


def _agreement(paired: Paired, left: Sequence[int], right: Sequence[int]) -> Agreement | None:
    """Compares the outputs in two lists of columns, pair by pair: as token ids if there are any, else as words."""
    shares = []
    for row in paired.rows:
        for columns in zip(left, right, strict=True):
            outputs = [row[column].output.split() for column in columns]
            common = list(takewhile(lambda pair: pair[0] == pair[1], zip(*outputs, strict=False)))
            shares.append(len(common) / max(map(len, outputs)) if any(outputs) else 1.0)
    return Agreement(shares.count(1.0) / len(shares), fmean(shares)) if shares else None


def _accept_length(paired: Paired, columns: Sequence[int]) -> float | None:
    lengths = [length for column in columns if (length := paired.arms[column].accept_length)]
    return fmean(lengths) if lengths else None
