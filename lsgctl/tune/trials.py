"""Takes a search's measurements, and keeps its clock.

The clock adds up what the measurements cost when they were taken. So a search that is run again on the meter's stored
results makes the same choices at once, and goes on from where it was interrupted with the time that it had left.
"""

import math
import time
from collections import Counter
from dataclasses import replace
from itertools import count
from statistics import median_low

from lsgctl.ab import answers
from lsgctl.ab.meter import Meter
from lsgctl.ab.order import Order
from lsgctl.ab.records import BASELINE, Arm
from lsgctl.ab.workload import DEFAULT_WAVES, Traffic
from lsgctl.amounts import counted, duration
from lsgctl.errors import LsgctlError
from lsgctl.serve.display import Display
from lsgctl.tune.space import NO_CHANGE, Combination, Space, is_lossy

CANDIDATE = "B"
# Beyond this share of a start's time, more requests teach less than another start would.
_MEASURING_A_START, _LEAST_MEASURING_SECONDS = 0.2, 3
_WAVES_OF_A_START_IN_LIVE_WAVES, _LEAST_LIVE_WAVES = 4, 2
_SAFETY = 1.1  # A confirmation whose last arm is cut short is worthless, so starts are planned a little longer.
_WARM_START = (
    0.7  # Once its files are in the page cache, the second start may take only this share of the first's time.
)
_FOR_REPORTS = 0.01, 2  # The share of the budget, or the seconds, that is kept to stop a server and write the reports.


class Trials:
    """`start` measures the recipe as it is. With `may_shorten`, it also cuts the workload to suit a start's length."""

    first: Arm

    def __init__(
        self, space: Space, meter: Meter, traffic: Traffic, may_shorten: bool, seconds: float, display: Display
    ) -> None:
        self.traffic, self.budget, self.display = traffic, seconds, display
        self.spent, self.starts = 0.0, 0
        self._space, self._meter, self._may_shorten = space, meter, may_shorten
        self._repeats = Counter[object]()
        self._start_costs: list[float] = []

    @property
    def left(self) -> float:
        """The seconds that measurements may still take."""
        share, seconds = _FOR_REPORTS
        return self.budget - self.spent - max(share * self.budget, seconds)

    @property
    def usual_start(self) -> float:
        """The seconds that a fresh server of the recipe takes. The very first start tells only until another has."""
        return median_low(self._start_costs[1:] or self._start_costs) + _measuring(self.first)

    @property
    def best_start(self) -> float:
        """The seconds that a fresh server may hope for, by which time that has no other use is still spent."""
        return self.usual_start * (_WARM_START if len(self._start_costs) == 1 else 1)

    @property
    def start_cost(self) -> float:
        """The seconds to keep back for one more fresh server."""
        return _SAFETY * self.usual_start

    def start(self) -> None:
        """Measures the recipe as it is, and leaves its server running."""
        baseline, pilot = self._space.baseline, None
        if self._may_shorten:
            # Another seed, so that the server has none of the measured prompts in its cache.
            few = replace(self.traffic, waves=1, seed=self.traffic.seed + 1)
            pilot = self._take("starting", NO_CHANGE, Order(baseline, few, on=baseline, seconds=self.left))
            wanted = max(_MEASURING_A_START * pilot.warm_start_seconds, _LEAST_MEASURING_SECONDS)
            waves = int(wanted / _measuring(pilot))
            self.traffic = replace(self.traffic, waves=max(DEFAULT_WAVES, waves))
        order = Order(baseline, self.traffic, on=baseline, asks_probes=True, seconds=self.left)
        self.first = self._take("measuring", NO_CHANGE, order)
        self.starts += 1
        self._start_costs.append(_start_cost(self.first) + (pilot.start_seconds if pilot else 0))

    def can_change_live(self, combination: Combination) -> bool:
        """Whether the first server can take these options while it runs."""
        changeable = {f"env.{name}" for name in self.first.live_settings}
        return all(option.keys <= changeable for option in combination)

    def live(self, combination: Combination) -> Arm:
        """A short measurement on the first server, with the options put in place while it runs."""
        clients = min(self.traffic.concurrencies)
        waves = len(self.traffic.sessions(clients)) if self.traffic.file else self.traffic.count(clients)
        few = replace(self.traffic, waves=max(_LEAST_LIVE_WAVES, waves // clients // _WAVES_OF_A_START_IN_LIVE_WAVES))
        limit = min(self.left, self._patience)
        order = Order(self._space.recipe(combination), few, side=CANDIDATE, seconds=limit, on=self._space.baseline)
        return self._take("switching to", combination, order)

    def fresh(self, combination: Combination, phase: str, kept_back: float = 0, series: str = "") -> Arm:
        """A measurement on a fresh server, which fails if the answers changed. Each `series` has starts of its own."""
        order = Order(
            self._space.recipe(combination),
            self.traffic,
            series,
            CANDIDATE if combination else BASELINE,
            min(self.left - kept_back, math.inf if series else self._patience),
            asks_probes=bool(combination) and not is_lossy(combination),
        )
        arm = self._take(phase, combination, order)
        self.starts += 1
        if not arm.failure:
            self._start_costs.append(_start_cost(arm))
        if changed := answers.difference(self.first.answers, arm.answers):
            return Arm(arm.side, failure=changed)
        return arm

    @property
    def _patience(self) -> float:
        """After so long, a candidate has hung or is too slow to win. A long budget can wait for new kernels."""
        return max(3 * self.start_cost, 0.15 * self.budget)

    def _take(self, phase: str, combination: Combination, order: Order) -> Arm:
        what = self._space.title(combination) if combination else "the recipe as it is"
        began, done = time.monotonic(), count(1)

        def show(doing: str) -> None:
            left = self.budget - self.spent - (time.monotonic() - began)
            self.display.progress(f"{phase} {what}", f"{doing}, {duration(left)} left")

        repeat = combination, order.label, order.on is None, order.traffic.waves
        self._repeats[repeat] += 1
        order = order._replace(
            label=f"{order.label} {self._repeats[repeat]}",
            on_stage=show,
            on_sample=lambda *_: show(counted(next(done), "request")),
        )
        arm = self._meter.take(order)
        self.spent += arm.seconds
        if arm.failure and order.side == BASELINE and not (self._start_costs and arm.cut_after is not None):
            if arm.cut_after is not None:
                raise LsgctlError(
                    f"the time ran out before the recipe was measured once: {arm.failure}", hint="raise --minutes"
                )
            raise LsgctlError(f"the recipe as it is failed: {arm.failure}", hint="run the same command again to go on")
        return arm


def _start_cost(arm: Arm) -> float:
    """The arm's seconds, but for its measured requests and for what no later start has to do again."""
    return arm.seconds - _measuring(arm) - arm.one_off_seconds


def _measuring(arm: Arm) -> float:
    return sum(each.seconds for each in arm.measurements)
