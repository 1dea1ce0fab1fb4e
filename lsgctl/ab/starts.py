"""The interval that covers the difference between one start of a server and the next.

Two starts of one recipe can differ by several percent, say by where their pages land in the RAM. No number of requests
averages that out. So here a whole arm counts as one observation, and Student's t gives the interval. Figures are
logarithms, in which a gain and a loss of the same factor are equally large.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from scipy.special import stdtrit

# The warm-up is one more start of the baseline, and with it one round gives a much narrower interval. But cold caches
# may have slowed it. So there are two intervals, with and without it. They share the allowed error, and the narrower
# one counts.
_ERROR_WITH_WARM_UP = 0.8
# Student's t takes the starts to be spread normally. If they are spread evenly, it errs a third more often than it
# says. So it gets only this share of the allowed error.
_ERROR_OF_STUDENT = 0.75


class Scatter(NamedTuple):
    """The standard deviation between starts of the same recipe, and its degrees of freedom."""

    deviation: float
    freedom: int

    @classmethod
    def within(cls, *sides: Sequence[float]) -> "Scatter":
        """The scatter of each side's arms around that side's own mean."""
        squares = sum((each - fmean(side)) ** 2 for side in sides for each in side)
        freedom = sum(len(side) - 1 for side in sides)
        return cls(math.sqrt(squares / freedom), freedom)

    def margin(self, error: float) -> float:
        """How far one start can lie from the truth, but for at most a share `error` of all starts."""
        return float(stdtrit(self.freedom, 1 - _ERROR_OF_STUDENT * error / 2)) * self.deviation


@dataclass(frozen=True)
class Starts:
    """What the arms say of a change, each taken as a whole. `baseline` counts the starts of that side."""

    change: float
    rounds: int
    baseline: int
    scatter: Scatter
    with_warm_up: Scatter | None = None
    spread: float = math.sqrt(1.5)  # The standard error of `change`, in standard deviations of one start.

    @classmethod
    def of(cls, figures: Sequence[float], rounds: Sequence[tuple[int, int, int]], warm_up: int | None) -> "Starts":
        """`figures` has each arm's figure. `rounds` lists places in it as (A, candidate, A), and `warm_up` is a place.

        Any other place holds a further start of the baseline.
        """
        weights = [0.0] * len(figures)
        for places in rounds:
            for place, weight in zip(places, (-0.5, 1, -0.5), strict=True):
                weights[place] += weight / len(rounds)
        candidate = [figure for figure, weight in zip(figures, weights, strict=True) if weight > 0]
        baseline = [figure for place, figure in enumerate(figures) if weights[place] <= 0 and place != warm_up]
        return cls(
            change=sum(weight * figure for weight, figure in zip(weights, figures, strict=True)),
            rounds=len(rounds),
            baseline=len(baseline) + (warm_up is not None),
            scatter=Scatter.within(baseline, candidate),
            with_warm_up=None if warm_up is None else Scatter.within([*baseline, figures[warm_up]], candidate),
            spread=math.hypot(*weights),
        )

    def margin(self, error: float) -> float:
        """Half the width of the interval around `change` that misses the truth in a share `error` of all runs."""
        if self.with_warm_up is None:
            return self.spread * self.scatter.margin(error)
        with_it = self.with_warm_up.margin(error * _ERROR_WITH_WARM_UP)
        return self.spread * min(with_it, self.scatter.margin(error * (1 - _ERROR_WITH_WARM_UP)))

    def interval(self, error: float) -> tuple[float, float]:
        """That interval, as relative changes."""
        margin = min(self.margin(error), 10)  # A factor of 20,000 says "anything" as well as a larger one.
        return math.expm1(self.change - margin), math.expm1(self.change + margin)


def usual_margin(deviation: float, rounds: int, error: float) -> float:
    """The margin to expect after so many rounds and a warm-up, where starts differ by `deviation`."""
    spread = math.sqrt(2 / rounds - 0.5 / rounds**2)
    return spread * Scatter(deviation, 2 * rounds).margin(error * _ERROR_WITH_WARM_UP)
