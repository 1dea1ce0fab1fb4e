"""Checks `lsgctl tune` on a simulated host and clock, where the best settings are known.

    python -m benchmarks.tune.simulation [--runs 100] [--minutes 30 90]

The options, lint, the search and the verdict are the product's. Only the meter is replaced: a start takes a minute, and
requests have the noise of benchmarks/ab/simulation.py. A run succeeds if what it pins has nine tenths of the best gain.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from benchmarks.ab.simulation import QUICK_BOOTSTRAP, Host, World
from benchmarks.tune import plants
from lsgctl.ab.analysis import Judge
from lsgctl.ab.metrics import DECODE, Verdict
from lsgctl.ab.order import Order
from lsgctl.ab.records import Arm
from lsgctl.ab.workload import Traffic
from lsgctl.host import detect
from lsgctl.recipe import Overrides
from lsgctl.serve.display import Display
from lsgctl.tune.search import Search
from lsgctl.tune.space import Combination, Scope, Space
from lsgctl.tune.trials import CANDIDATE, Trials

START_SECONDS, WAVE_SECONDS = 60, 0.8
_BETWEEN_LIVE_MEASUREMENTS = 0.005  # A running server's speed wanders too.


class Silent(Display):
    def say(self, text: str) -> None:
        """Shows nothing."""


class SimulatedMeter:
    """The first server also takes `compile_seconds` to start."""

    def __init__(
        self,
        planted: dict[str, Any],
        starts: float,
        rng: np.random.Generator,
        start_seconds: float,
        compile_seconds: float,
    ) -> None:
        self._planted, self._rng, self._start_seconds = planted, rng, start_seconds
        self._compile_seconds = compile_seconds
        self._host = Host(World(starts=starts), rng)
        self._running: float | None = None

    def take(self, order: Order) -> Arm:
        (level,) = order.traffic.concurrencies
        words = [plants.word_of(each.key, each.text) for each in order.recipe.settings.values()]
        factor, count = plants.factor_of(self._planted, words, level), order.traffic.count(level)
        one_off = self._compile_seconds if order.on else 0
        seconds = 0 if order.on and self._running else self._start_seconds + one_off
        speed = self._running if order.on and self._running else self._host.start()
        self._running = speed if order.on else None
        if factor == np.inf:
            return Arm(order.side, failure="it crashed", seconds=seconds)
        measuring = factor * WAVE_SECONDS * count / level
        seconds += measuring + WAVE_SECONDS * (1 + 2 * order.asks_probes)
        if seconds > order.seconds:
            return Arm(order.side, failure="its time ran out", seconds=order.seconds, cut_after=order.seconds)
        wander = np.exp(self._rng.normal(0, _BETWEEN_LIVE_MEASUREMENTS)) if order.on else 1
        measured = replace(self._host.measure(factor * speed * wander, level, count), seconds=measuring * speed)
        arm = Arm(order.side, (measured,), self._start_seconds + one_off, seconds=seconds, one_off_seconds=one_off)
        return replace(arm, live_settings=tuple(plants.LIVE))


class Run(NamedTuple):
    pinned: list[str]
    seconds: float
    starts: int


@cache
def space_for(concurrency: int) -> Space:
    return Space(str(plants.RECIPE), Overrides(), detect(), Traffic((concurrency,)), DECODE, Scope())


def words_of(combination: Combination) -> list[str]:
    return [plants.word_of(*setting) for option in combination for setting in option.settings]


def tune(
    planted: dict[str, Any],
    starts: float,
    minutes: float,
    rng: np.random.Generator,
    concurrency: int = 1,
    start_seconds: float = START_SECONDS,
    compile_seconds: float = 0,
) -> Run:
    space, judge = space_for(concurrency), Judge(levels=(concurrency,), bootstrap=QUICK_BOOTSTRAP)
    meter: Any = SimulatedMeter(planted, starts, rng, start_seconds, compile_seconds)
    trials = Trials(space, meter, Traffic((concurrency,), input_tokens=1), True, 60 * minutes, Silent(quiet=True))
    result = Search(space, trials, judge).run()
    verdicts = [judge.rule.judge(each, concurrency)[0] for each in judge.deciding(result.arms, CANDIDATE, concurrency)]
    return Run(words_of(result.winner) if verdicts == [Verdict.BETTER] else [], trials.spent, trials.starts)


def drawn_plants(rng: np.random.Generator) -> dict[str, Any]:
    """Three options gain 3 to 20%, and four in ten of the others lose up to 20%."""
    words = [words_of(frozenset([option]))[0] for option in space_for(1).options]
    planted = {word: 1 + rng.uniform(0, 0.2) for word in words if rng.random() < 0.4}
    return planted | {str(word): 1 - rng.uniform(0.03, 0.2) for word in rng.choice(words, 3, replace=False)}


def share_of_best(planted: dict[str, Any], pinned: list[str], concurrency: int = 1) -> float:
    """The time that the pinned settings save, as a share of what the best ones would."""
    best: dict[str, float] = {}
    for option in space_for(concurrency).options:
        factor = plants.factor_of(planted, words_of(frozenset([option])), concurrency)
        best[option.knob] = min(factor, best.get(option.knob, 1))
    return (1 - plants.factor_of(planted, pinned, concurrency)) / (1 - float(np.prod(list(best.values()))))


def rate(kind: str, starts: float, minutes: float, runs: int) -> float:
    """The share of runs that succeed. With nothing to gain, that is to pin nothing."""
    rng, successes = np.random.default_rng(7), 0
    for _ in range(runs):
        concurrency = 8 if kind == "upstream's two, 8 clients" else 1
        planted = {"drawn": drawn_plants(rng), "none": {}}.get(kind, plants.UPSTREAM)
        run = tune(planted, starts, minutes, rng, concurrency)
        assert run.seconds <= 60 * minutes
        successes += share_of_best(planted, run.pinned, concurrency) >= 0.9 if planted else not run.pinned
    return successes / runs


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks lsgctl tune on a simulated host.")
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--minutes", type=float, nargs="+", default=[30, 90])
    parser.add_argument("--starts", type=float, nargs="+", default=[0, 1, 3, 5], help="how they differ, in percent")
    options = parser.parse_args()
    print(f"{len(space_for(1).options)} options")
    print(f"| planted | minutes | {' | '.join(f'{each:g}%' for each in options.starts)} |")
    for kind in ("upstream's two", "upstream's two, 8 clients", "drawn", "none"):
        for minutes in options.minutes:
            found = (rate(kind, starts / 100, minutes, options.runs) for starts in options.starts)
            print(f"| {kind} | {minutes:g} | {' | '.join(f'{share:.0%}' for share in found)} |", flush=True)


if __name__ == "__main__":
    main()
