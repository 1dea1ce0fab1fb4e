"""When a change counts."""

from __future__ import annotations

from dataclasses import dataclass

from lsgctl.ab.changes import MetricChange
from lsgctl.ab.metrics import TTFT_PERCENTILES, Verdict
from lsgctl.ab.stats import CONFIDENCE

# Fewer independent samples than this cannot reach 95% by any test of the median.
FEWEST_WAVES = 6
_BEYOND_A_PERCENTILE = 3


@dataclass(frozen=True)
class VerdictRule:
    """`comparisons` is how many verdicts the run gives; they share one 5% chance of a false one (Bonferroni)."""

    min_change: float = 0.01
    comparisons: int = 1

    @property
    def confidence(self) -> float:
        return 1 - (1 - CONFIDENCE) / self.comparisons

    def judge(self, change: MetricChange, concurrency: int = 1) -> tuple[Verdict, str]:
        """The verdict and its reason."""
        value = change.estimate.value
        low, high = change.estimate.interval(self.confidence)
        interval = f"the {self.confidence * 100:.3g}% interval"
        needed = pairs_needed(change, concurrency)
        doubts = {
            f"{change.pairs} pairs are too few; it takes {needed}": change.pairs < needed,
            f"{interval} includes zero": low <= 0 <= high,
            "the change is within the A/A noise": abs(value) <= abs(change.noise),
            "the A arms disagree on its direction": any(each * value <= 0 for each in change.against_each),
            f"the change is under {self.min_change * 100:g}%": abs(value) < self.min_change,
        }
        for doubt, holds in doubts.items():
            if holds:
                return Verdict.INCONCLUSIVE, doubt
        verdict = Verdict.BETTER if (value > 0) == change.metric.higher_is_better else Verdict.WORSE
        return verdict, f"{interval} is clear of zero, and the change exceeds the A/A noise and holds against each A"


def pairs_needed(change: MetricChange, concurrency: int) -> int:
    """A bootstrap knows nothing beyond the largest sample, so a high percentile needs several above it."""
    shares = [share for share, metric in TTFT_PERCENTILES.items() if metric == change.metric]
    return max([FEWEST_WAVES * concurrency, *(round(_BEYOND_A_PERCENTILE / (1 - share)) for share in shares)])
