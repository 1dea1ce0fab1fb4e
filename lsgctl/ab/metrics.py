"""The metrics that every report shows, and the words for a verdict."""

from dataclasses import dataclass
from enum import StrEnum

from lsgctl.errors import UsageError


class Verdict(StrEnum):
    """How a candidate compares with the baseline."""

    BETTER = "better"
    WORSE = "worse"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Metric:
    """One figure that is measured. `key` is its name for --metric."""

    key: str
    name: str
    unit: str
    higher_is_better: bool = False

    @property
    def title(self) -> str:
        """The name with the unit, for a table."""
        return f"{self.name}, {self.unit}"


DECODE = Metric("decode", "decode time a token", "ms")
TTFT_PERCENTILES = {
    share: Metric(f"ttft-p{share * 100:.0f}", f"TTFT p{share * 100:.0f}", "ms") for share in (0.5, 0.9, 0.99)
}
THROUGHPUT = Metric("throughput", "throughput", "tok/s", higher_is_better=True)
METRICS = {metric.key: metric for metric in (DECODE, *TTFT_PERCENTILES.values(), THROUGHPUT)}

# With five independent samples, all fall on one side of the median by chance once in 16 times, which is more than the
# 5% that a verdict allows. With six samples, that happens once in 32 times.
FEWEST_WAVES = 6
# How many samples must lie above a percentile before it is judged. For p99 that takes 300 requests.
_BEYOND_A_PERCENTILE = 3


def metric_named(key: str) -> Metric:
    """The metric that --metric names."""
    if key not in METRICS:
        raise UsageError(f"--metric is one of {', '.join(METRICS)}, not {key}")
    return METRICS[key]


def pairs_needed(metric: Metric, concurrency: int) -> int:
    """The fewest requests for a verdict.

    A bootstrap never draws a value above the largest sample, so a high percentile needs more than the median does.
    """
    shares = [share for share, each in TTFT_PERCENTILES.items() if each == metric]
    return max([FEWEST_WAVES * concurrency, *(round(_BEYOND_A_PERCENTILE / (1 - share)) for share in shares)])
