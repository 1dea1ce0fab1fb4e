"""How a candidate's measurements differ from the baseline's, metric by metric."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from lsgctl.ab.metrics import DECODE, THROUGHPUT, TTFT_PERCENTILES, Metric
from lsgctl.ab.records import Measurement, Sample
from lsgctl.ab.starts import Starts
from lsgctl.ab.stats import CONFIDENCE, Bootstrap, Estimate, Floats

MILLISECONDS = 1000


@dataclass(frozen=True)
class Round:
    """A candidate's measurement between the two baseline measurements that enclose it."""

    before: Measurement
    candidate: Measurement
    after: Measurement


@dataclass(frozen=True)
class MetricChange:
    """How one metric differs between the baseline and a candidate.

    `baseline` and `candidate` are in the metric's unit. `estimate` and `noise` are relative: -0.03 means 3% lower.
    """

    metric: Metric
    baseline: float
    candidate: float
    estimate: Estimate  # by the requests alone, as if every start of a recipe were equally fast
    starts: Starts
    noise: float  # how much the later A differs from the earlier A; the largest, if there are several rounds
    pairs: int
    share_of_error: float = 1  # what is left for this look at the result, where a run looks after each round

    @property
    def is_gain(self) -> bool:
        """Whether the change goes in the good direction."""
        return (self.estimate.value > 0) == self.metric.higher_is_better

    def interval(self, confidence: float = CONFIDENCE) -> tuple[float, float]:
        """The range that covers the noise of both requests and starts, whichever round the run stopped after."""
        bounds = (*self.estimate.interval(confidence), *self.starts.interval((1 - confidence) * self.share_of_error))
        return min(bounds), max(bounds)


class Paired:
    """The requests that every arm of some rounds answered, as a table with a row for each and a column for each arm.

    `before`, `candidate` and `after` list the columns of each round's three arms, and `baseline` the A arms' columns.
    The baseline's `others` and `warm_up` only show how much starts differ. They get columns if they have all the rows.
    """

    def __init__(
        self, rounds: Sequence[Round], others: Sequence[Measurement] = (), warm_up: Measurement | None = None
    ) -> None:
        arms = {id(arm): arm for each in rounds for arm in (each.before, each.candidate, each.after)}
        shared = set.intersection(*({sample.key for sample in arm.answered} for arm in arms.values()))
        further = [*others, warm_up] if warm_up else others
        arms |= {id(arm): arm for arm in further if shared <= {sample.key for sample in arm.answered}}
        column = {identity: index for index, identity in enumerate(arms)}
        self.arms = list(arms.values())
        self.before = [column[id(each.before)] for each in rounds]
        self.candidate = [column[id(each.candidate)] for each in rounds]
        self.after = [column[id(each.after)] for each in rounds]
        self.baseline = sorted({*self.before, *self.after})
        self._warm_up = column.get(id(warm_up))
        answers = [{sample.key: sample for sample in arm.answered} for arm in self.arms]
        sent = sorted(answers[0], key=lambda key: answers[0][key].start)
        self.rows = [[each[key] for each in answers] for key in sent if key in shared]

    def table(self, value: Callable[[Sample], float | None]) -> Floats:
        """The table of one figure of each sample. A request is left out unless the figure is positive in every arm."""
        rows = ([value(sample) for sample in row] for row in self.rows)
        return np.array([row for row in rows if all(row)], dtype=float).reshape(-1, len(self.arms))

    def tokens_and_latency(self) -> tuple[Floats, Floats]:
        """The tables of output tokens and of latency, with the same rows."""
        tokens = self.table(lambda sample: sample.output_tokens if sample.latency else None)
        return tokens, self.table(lambda sample: sample.latency if sample.output_tokens else None)

    def starts(self, figures: Floats) -> Starts:
        """What the arms' figures, one for each column, say of the change."""
        rounds = list(zip(self.before, self.candidate, self.after, strict=True))
        return Starts.of(np.log(figures).tolist(), rounds, self._warm_up)

    def noise(self, figures: Floats) -> Floats:
        """Each round's later A over its earlier A, from figures whose last axis is the arms."""
        return figures[..., self.after] / figures[..., self.before]


def changes(paired: Paired, bootstrap: Bootstrap, only: Metric | None = None) -> list[MetricChange]:
    """The change in every metric for which there are samples, or in `only` one."""
    kinds = {(DECODE,): _decode_change, tuple(TTFT_PERCENTILES.values()): _ttft_changes}
    kinds[THROUGHPUT,] = _throughput_change
    found = (each for metrics, find in kinds.items() if only in (None, *metrics) for each in find(paired, bootstrap))
    return [change for change in found if only in (None, change.metric)]


def _decode_change(paired: Paired, bootstrap: Bootstrap) -> list[MetricChange]:
    """The median of each request's ratios to both A arms."""
    times = paired.table(lambda sample: sample.decode_time) * MILLISECONDS
    if not len(times):
        return []
    ratio = bootstrap.median(times[:, paired.candidate * 2] / times[:, paired.before + paired.after])
    sides = (float(np.median(times[:, side])) for side in (paired.baseline, paired.candidate))
    usual = np.exp(np.log(times).mean(axis=1, keepdims=True))  # Takes out that some requests cost more than others.
    starts = paired.starts(np.median(times / usual, axis=0))
    return [_change(DECODE, sides, ratio, starts, np.median(paired.noise(times), axis=0), len(times))]


def _ttft_changes(paired: Paired, bootstrap: Bootstrap) -> list[MetricChange]:
    times = paired.table(lambda sample: sample.ttft) * MILLISECONDS
    if not len(times):
        return []
    baseline, candidate = times[:, paired.baseline], times[:, paired.candidate]
    ratios = bootstrap.percentiles(candidate, list(TTFT_PERCENTILES), over=baseline)
    found = []
    for (share, metric), ratio in zip(TTFT_PERCENTILES.items(), ratios, strict=True):
        sides = [float(np.quantile(side, share)) for side in (baseline, candidate)]
        of_arms = np.quantile(times, share, axis=0)
        found.append(_change(metric, sides, ratio, paired.starts(of_arms), paired.noise(of_arms), len(times)))
    return found


def _throughput_change(paired: Paired, bootstrap: Bootstrap) -> list[MetricChange]:
    tokens, latency = paired.tokens_and_latency()
    if not len(tokens):
        return []

    def candidate_over_baseline(rates: Floats) -> Floats:
        return np.asarray(rates[..., paired.candidate].mean(axis=-1) / rates[..., paired.baseline].mean(axis=-1))

    whole = np.array([arm.throughput for arm in paired.arms])
    ratio = bootstrap.throughput(whole, tokens, latency, candidate_over_baseline)
    sides = (float(whole[side].mean()) for side in (paired.baseline, paired.candidate))
    return [_change(THROUGHPUT, sides, ratio, paired.starts(whole), paired.noise(whole), len(tokens))]


def _change(
    metric: Metric, sides: Iterable[float], ratio: Estimate, starts: Starts, noise: Floats, pairs: int
) -> MetricChange:
    baseline, candidate = sides
    estimate = Estimate(ratio.value - 1, ratio.draws - 1)
    return MetricChange(metric, baseline, candidate, estimate, starts, max((noise - 1).tolist(), key=abs), pairs)
