"""Runs the arms that a comparison still lacks, each on a fresh server."""

import time
from dataclasses import dataclass, field
from statistics import fmean

from lsgctl.ab.analysis import Judge
from lsgctl.ab.meter import Meter
from lsgctl.ab.order import Order
from lsgctl.ab.plan import Plan
from lsgctl.ab.records import BASELINE, WARM_UP, Sample
from lsgctl.amounts import counted, duration
from lsgctl.errors import LsgctlError
from lsgctl.serve.display import Display


@dataclass
class Countdown:
    """Shows an arm's progress, and estimates the time left as if the arms after it took as long."""

    display: Display
    title: str
    requests: int
    arms_after: int = 0
    _began: float = field(default_factory=time.monotonic)
    _request_seconds: list[float] = field(default_factory=list)
    _failed: int = 0

    def __call__(self, sample: Sample, concurrency: int) -> None:
        self._failed += sample.error is not None
        self._request_seconds.append(sample.latency / concurrency)
        done = len(self._request_seconds)
        rest = max(0, self.requests - done) * fmean(self._request_seconds)
        left = rest + self.arms_after * (time.monotonic() - self._began + rest)
        failures = f", {self._failed} failed" if self._failed else ""
        self.display.progress(
            f"{self.title}: measuring", f"{counted(done, 'request')}{failures}, about {duration(left)} left"
        )


def run_arms(plan: Plan, meter: Meter, judge: Judge, display: Display) -> None:
    """Runs the arms that the journal lacks. A candidate that fails is dropped, and a failed baseline ends the run."""
    journal, letters = meter.journal, [side.letter for side in plan.candidates]
    if journal.finished:
        journal.interrupted |= bool(judge.next_sides(journal.arms, letters))
        display.say(f"Keeping {len(journal.finished)} finished arm(s) of an earlier run. --fresh starts again.")
    while todo := judge.next_sides(journal.arms, letters):
        number, side = len(journal.finished) + 1, plan.side(todo[0])
        if todo[0] in letters and (done := journal.finished.count(todo[0])) >= judge.rounds.least:
            display.say(f"{todo[0]} is still open, so it gets round {done + 1} of at most {judge.rounds.most}.")
        title = f"arm {number} of {number + len(todo) - 1}, {todo[0]}"
        display.progress(f"{title}: starting {side.title}")
        countdown = Countdown(display, title, plan.workload.total(), len(todo) - 1)
        arm = meter.take(Order(side.recipe, plan.workload, f"arm {len(journal.arms)}", todo[0], on_sample=countdown))
        if arm.failure and arm.side in (BASELINE, WARM_UP):
            hint = "run the same command again to go on from this arm"
            raise LsgctlError(f"the baseline failed, so nothing can be compared: {arm.failure}", hint=hint)
        if arm.failure:
            display.warn(f"{arm.side} is left out: {arm.failure}")
            letters.remove(arm.side)
