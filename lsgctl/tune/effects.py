"""Estimates what each option does from all measurements at once, and chooses the next one that teaches most.

A measurement's cost is a logarithm: lower is better, and -0.03 is about 3% better than the recipe's first measurement.
The model adds up the effects of a combination's options, so one start informs about every option that it has or lacks.
Options may well interact. That only misleads the search, since the winner is measured as a whole in the end.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from lsgctl.ab.metrics import DECODE, THROUGHPUT, TTFT_PERCENTILES, Metric
from lsgctl.ab.records import Arm, Measurement
from lsgctl.ab.stats import Floats
from lsgctl.tune.knobs import Option
from lsgctl.tune.space import Combination

# The noise of one measurement is taken to lie between these until repeats show it. The guess counts as two repeats.
_LEAST_NOISE, _USUAL_NOISE, _WEIGHT_OF_GUESS = 0.001, 0.02, 2
_LARGEST_EFFECT = 10.0  # Keeps the equations solvable while some options have only been measured together.
_DOUBT = 2.5  # An option is still a contender if this many standard errors would make it the best.
_DRAWN_COMBINATIONS = 48


class Observation(NamedTuple):
    """`is_live` marks a measurement on the first server, whose settings were changed while it ran."""

    combination: Combination
    cost: float
    is_live: bool = False


def cost_of(arm: Arm, reference: Arm, metric: Metric) -> float | None:
    """How much worse the arm is than the reference, on average over the concurrencies. None if no request tells."""
    costs = [_cost(own, reference.at(own.concurrency), metric) for own in arm.measurements]
    return None if None in costs else fmean(cost or 0 for cost in costs)


def _cost(own: Measurement, reference: Measurement, metric: Metric) -> float | None:
    if metric == THROUGHPUT:
        return math.log(reference.throughput / own.throughput) if own.throughput and reference.throughput else None
    ours, theirs = (
        {each.key: time for each in side.answered if (time := each.decode_time if metric == DECODE else each.ttft)}
        for side in (own, reference)
    )
    if not (pairs := [(ours[key], theirs[key]) for key in ours.keys() & theirs.keys()]):
        return None
    if metric == DECODE:
        return median(math.log(one / other) for one, other in pairs)
    share = next(share for share, each in TTFT_PERCENTILES.items() if each == metric)
    return math.log(np.divide(*np.quantile(pairs, share, axis=0)))


class Effects:
    """A least-squares fit of the observations. `noise` is the standard deviation between fresh starts."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        self.options = list(dict.fromkeys(option for each in observations for option in sorted(each.combination)))
        rows = np.array([self._row(each.combination, each.is_live) for each in observations])
        costs, is_live = (
            np.array([each.cost for each in observations]),
            np.array([each.is_live for each in observations]),
        )
        # Measurements on one server differ less than starts do, so the two kinds each get their own noise.
        live_effects, self._live_noise = _fit_alone(rows[is_live], costs[is_live])
        of_fresh = rows[~is_live] * ~rows[is_live].any(axis=0)
        _, self.noise = _fit_alone(of_fresh, (costs - rows @ live_effects)[~is_live])
        weighted = rows.T / np.where(is_live, self._live_noise, self.noise) ** 2
        self._covariance = np.linalg.inv(weighted @ rows + np.eye(rows.shape[1]) / _LARGEST_EFFECT**2)
        self._effects = self._covariance @ weighted @ costs

    def of(self, options: Iterable[Option], against: Iterable[Option] = ()) -> tuple[float, float]:
        """The cost of some measured options less that of others, and its standard error."""
        contrast = self._row(options) - self._row(against)
        return float(contrast @ self._effects), math.sqrt(max(0, float(contrast @ self._covariance @ contrast)))

    def best(self, options: Iterable[Option], least_gain: float, errors: float) -> list[Option]:
        """Each knob's best option that gains `least_gain` and so many standard errors, with the largest gain first."""
        chosen: dict[str, Option] = {}
        estimates = {option: self.of([option]) for option in options if option in self.options}
        for option, (cost, error) in sorted(estimates.items(), key=lambda each: each[1]):
            if -cost > max(least_gain, errors * error):
                chosen.setdefault(option.knob, option)
        return list(chosen.values())

    def most_telling(
        self,
        leaders: Sequence[Option],
        options: Sequence[Option],
        least_gain: float,
        is_live: bool,
        is_allowed: Callable[[Combination], bool],
    ) -> Combination | None:
        """The combination that would best show whether one of `options` beats the `leaders`. None if none might."""
        choices: dict[str, list[list[Option]]] = {leader.knob: [[leader]] for leader in leaders}
        doubts = []
        for knob in dict.fromkeys(option.knob for option in options):
            own = choices.setdefault(knob, [[]])
            for rival in [[], *([each] for each in options if each.knob == knob and each in self.options)]:
                cost, error = self.of(rival, against=own[0])
                # A leader has to be clearly better than nothing, or a setting without an effect would be pinned too.
                if rival != own[0] and cost - _DOUBT * error < (-least_gain if rival else 0):
                    own.append(rival)
                    doubts.append((self._row(rival) - self._row(own[0])) / error)
        if not doubts:
            return None
        random, noise = Random(float(self._effects.sum())), self._live_noise if is_live else self.noise
        drawn = (
            frozenset(option for own in choices.values() for option in random.choice(own))
            for _ in range(_DRAWN_COMBINATIONS)
        )
        shifts = np.array(doubts) @ self._covariance

        def resolved(combination: Combination) -> float:
            """The shares of the doubts' variances that one more measurement would take away, added up."""
            row = self._row(combination, is_live)
            return float(((shifts @ row) ** 2).sum() / (noise**2 + row @ self._covariance @ row))

        return next(filter(is_allowed, sorted(dict.fromkeys(drawn), key=resolved, reverse=True)), None)

    def _row(self, options: Iterable[Option], is_live: bool = False) -> Floats:
        """The first two columns are for the level of fresh servers and that of the running one."""
        present = set(options)
        return np.array([not is_live, is_live, *(option in present for option in self.options)], dtype=float)


def _fit_alone(rows: Floats, costs: Floats) -> tuple[Floats, float]:
    """The effects and the noise by one kind of observation."""
    if not len(rows):
        return np.zeros(rows.shape[1]), _USUAL_NOISE
    effects, _, rank, _ = np.linalg.lstsq(rows, costs)
    sizes, guess = abs(effects[2:][rows[:, 2:].any(axis=0)]), _USUAL_NOISE
    if len(sizes) >= 4:
        # Many options do nothing, so the smaller effects are noise (after Lenth). Of the differences between two
        # measurements, 30% lie within 0.545 standard deviations of one measurement.
        guess = min(guess, float(np.quantile(sizes, 0.3)) / 0.545)
    squares = float(((rows @ effects - costs) ** 2).sum()) + _WEIGHT_OF_GUESS * guess**2
    return effects, max(_LEAST_NOISE, math.sqrt(squares / (len(rows) - rank + _WEIGHT_OF_GUESS)))
