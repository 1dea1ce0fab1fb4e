"""Decides whether a measured change is real enough for a verdict, and whether another round could settle it."""

from dataclasses import dataclass

from lsgctl.ab.changes import MetricChange
from lsgctl.ab.metrics import Verdict, pairs_needed
from lsgctl.ab.stats import CONFIDENCE

# Giving up early never makes a verdict false, so it needs much less certainty than a verdict does.
_ERROR_OF_GIVING_UP = 1 / 3


@dataclass(frozen=True)
class VerdictRule:
    """The conditions for a verdict.

    `comparisons` is how many verdicts the run gives. Each could be false by chance, so the allowed 5% of error is
    divided among the verdicts (Bonferroni's correction).
    """

    min_change: float = 0.01
    comparisons: int = 1

    @property
    def confidence(self) -> float:
        """The level of the interval that each verdict is judged by."""
        return 1 - (1 - CONFIDENCE) / self.comparisons

    def judge(self, change: MetricChange, concurrency: int = 1) -> tuple[Verdict, str]:
        """The verdict and its reason. Any doubt makes it inconclusive, and the first doubt is the reason."""
        if doubt := self._doubt_of_requests(change, concurrency):
            return Verdict.INCONCLUSIVE, doubt
        if _has_zero(change.interval(self.confidence)):
            return Verdict.INCONCLUSIVE, f"{self._interval} includes zero, since one start differs from the next"
        verdict = Verdict.BETTER if change.is_gain else Verdict.WORSE
        return (
            verdict,
            f"{self._interval} is clear of zero, over {change.starts.baseline + change.starts.rounds} starts",
        )

    def shows_in_requests(self, change: MetricChange, concurrency: int = 1) -> bool:
        """Whether the change would get a verdict if all starts of a recipe were equally fast."""
        return self._doubt_of_requests(change, concurrency) is None

    def is_open(self, change: MetricChange, concurrency: int = 1) -> bool:
        """Whether there is no verdict yet, and more starts might bring one.

        They will not where the requests show no change and the starts agree closely, as on a quiet host.
        """
        if change.pairs < pairs_needed(change.metric, concurrency):
            return False
        if self.shows_in_requests(change, concurrency):
            return _has_zero(change.interval(self.confidence))
        low, high = change.estimate.interval(self.confidence)
        return change.starts.margin(_ERROR_OF_GIVING_UP) > max(2 * self.min_change, high - low)

    @property
    def _interval(self) -> str:
        return f"the {self.confidence * 100:.3g}% interval"

    def _doubt_of_requests(self, change: MetricChange, concurrency: int) -> str | None:
        needed = pairs_needed(change.metric, concurrency)
        doubts = {
            f"{change.pairs} pairs are too few; a verdict needs {needed}": change.pairs < needed,
            f"{self._interval} includes zero": _has_zero(change.estimate.interval(self.confidence)),
            f"the change is under {self.min_change * 100:g}%": abs(change.estimate.value) < self.min_change,
        }
        return next((doubt for doubt, holds in doubts.items() if holds), None)


def _has_zero(interval: tuple[float, float]) -> bool:
    return interval[0] <= 0 <= interval[1]
