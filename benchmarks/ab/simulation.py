"""Checks the verdict of `lsgctl ab` on simulated latencies, where the truth is known.

    python -m benchmarks.ab.simulation [--runs 500]

The product's own code decides which arms run, when to stop and what to say. Requests differ in length and cost. Each
timing has Student-t noise with three degrees of freedom, and one in fifty is a stall. The noise is set so that 148
pairs give an interval as wide as the one reported for cutedsl on GLM-5.2, about half a percent.
"""

from __future__ import annotations

import argparse
import resource
import time
from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np

from lsgctl.ab.analysis import Judge
from lsgctl.ab.metrics import DECODE, Metric, Verdict, metric_named
from lsgctl.ab.records import BASELINE, WARM_UP, Arm, Measurement, Sample
from lsgctl.ab.stats import Bootstrap
from lsgctl.ab.verdict import VerdictRule

# Few draws make the requests' interval a little rough, and the simulation fifty times as fast.
QUICK_BOOTSTRAP = Bootstrap(median_draws=199, percentile_draws=199)
UPSTREAM = -0.0345


@dataclass(frozen=True)
class World:
    effect: float = 0.0  # the candidate's true change of every latency: -0.035 is 3.5% faster
    pairs: int = 148
    noise: float = 0.009
    starts: float = 0.0  # standard deviation of one start's speed against the next one's
    is_uniform: bool = False  # whether starts are spread evenly, and not normally
    drift: float = 0.0  # amplitude of a slow wave in the host's speed, 15 to 60 arms long
    cold: float = 0.0  # how much slower the warm-up is
    concurrency: int = 1
    candidates: int = 1
    metric: Metric = DECODE
    min_change: float = 0.01


class Host:
    """Makes up the measurements of one run."""

    def __init__(self, world: World, rng: np.random.Generator) -> None:
        self._world, self._rng, self._arms = world, rng, 0
        self._tokens = np.clip(rng.lognormal(5, 0.8, world.pairs), 2, None).astype(int)
        self._decode = rng.lognormal(np.log(0.01), 0.25, world.pairs)
        self._ttft = rng.lognormal(np.log(0.2), 0.7, world.pairs)
        self._period, self._phase = rng.uniform(15, 60), rng.uniform(0, 2 * np.pi)

    def start(self) -> float:
        """A factor for all times of one server."""
        world = self._world
        deviations = self._rng.uniform(-(3**0.5), 3**0.5) if world.is_uniform else self._rng.normal()
        return float(np.exp(world.starts * deviations))

    def measure(self, factor: float, concurrency: int, count: int) -> Measurement:
        """The first `count` requests, with each time multiplied by `factor`."""
        world, rng, tokens = self._world, self._rng, self._tokens[:count]

        def jitter(scale: float) -> np.ndarray:
            waves = -(-count // concurrency)
            stalls = np.where(rng.random(waves) < 0.02, 1 + 0.3 * rng.pareto(2.5, waves), 1)
            return np.repeat(np.exp(scale * rng.standard_t(3, waves)) * stalls, concurrency)[:count]

        self._arms += 1
        clock = self._arms + np.arange(count) / count
        speed = factor * np.exp(world.drift * np.sin(2 * np.pi * clock / self._period + self._phase))
        first = self._ttft[:count] * speed * jitter(5 * world.noise)
        latency = first + (tokens - 1) * self._decode[:count] * speed * jitter(world.noise)
        ends = np.cumsum(latency) / concurrency
        columns = (ends - latency / concurrency, first, latency, tokens)
        rows = zip(*(column.tolist() for column in columns), strict=True)
        samples = tuple(Sample(str(index), *row) for index, row in enumerate(rows))
        return Measurement(concurrency, self._arms * float(ends[-1]), float(ends[-1]), samples)


@dataclass(frozen=True)
class Rates:
    """How often each outcome came, as a share of the simulated runs."""

    any_verdict: float
    better: float
    better_in_one_round: float
    one_round: float
    covered: float
    starts: float  # the mean number


def run_arms(world: World, judge: Judge, rng: np.random.Generator) -> list[Arm]:
    host, arms = Host(world, rng), list[Arm]()
    while todo := judge.next_sides(arms, ascii_uppercase[1 : 1 + world.candidates]):
        factor = 1 + {WARM_UP: world.cold, BASELINE: 0}.get(todo[0], world.effect)
        arms.append(Arm(todo[0], (host.measure(factor * host.start(), world.concurrency, world.pairs),)))
    return arms


def rates(world: World, runs: int) -> Rates:
    rng, rule = np.random.default_rng(7), VerdictRule(world.min_change, world.candidates)
    judge = Judge(world.metric, rule, levels=(world.concurrency,), bootstrap=QUICK_BOOTSTRAP)
    truth = 1 / (1 + world.effect) - 1 if world.metric.higher_is_better else world.effect
    outcomes = []
    for _ in range(runs):
        arms = run_arms(world, judge, rng)
        sides = ascii_uppercase[1 : 1 + world.candidates]
        changes = [change for side in sides for change in judge.deciding(arms, side, world.concurrency)]
        verdicts = {rule.judge(change, world.concurrency)[0] for change in changes}
        is_better, is_short = Verdict.BETTER in verdicts, len(arms) == 2 + 2 * world.candidates
        covered = np.mean([low <= truth <= high for low, high in (change.interval() for change in changes)])
        outcomes.append(
            (verdicts != {Verdict.INCONCLUSIVE}, is_better, is_better and is_short, is_short, covered, len(arms))
        )
    return Rates(*np.mean(outcomes, axis=0).tolist())


def time_large_analysis() -> None:
    arms = run_arms(World(effect=-0.035, pairs=10_000), Judge(bootstrap=QUICK_BOOTSTRAP), np.random.default_rng(7))
    start = time.perf_counter()
    Judge().result(arms, "B", 1)
    seconds, peak_mb = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"10,000 pairs, every metric: {seconds:.1f} s, peak of the process {peak_mb:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks lsgctl ab's verdict on simulated latencies.")
    parser.add_argument("--runs", type=int, default=500, help="with 0, only time the analysis of 10,000 pairs")
    if not (runs := parser.parse_args().runs):
        time_large_analysis()
        return
    null, noisy = World(pairs=40), World(pairs=40, starts=0.03)
    worlds = {
        f"no effect, starts differ by {share:.1%}": replace(null, starts=share)
        for share in (0, 0.005, 0.01, 0.03, 0.05)
    }
    worlds |= {
        "no effect, 3% spread evenly": replace(noisy, is_uniform=True),
        "no effect, 3%, with a drift of 1%": replace(noisy, drift=0.01),
        "no effect, 3%, four candidates": replace(noisy, candidates=4),
        "no effect, 3%, throughput of 4 clients": replace(noisy, concurrency=4, metric=metric_named("throughput")),
        "no effect, 3%, TTFT p50": replace(noisy, metric=metric_named("ttft-p50")),
        "no effect, equal starts, --min-change 0": replace(null, min_change=0),
        "3.45% faster, at upstream's noise": World(UPSTREAM),
        "the same with a drift of 1%": World(UPSTREAM, drift=0.01),
        "the same with a warm-up that is 10% slow": World(UPSTREAM, cold=0.1),
        "3.45% faster, starts differ by 1%": replace(null, effect=UPSTREAM, starts=0.01),
        "3.45% faster, starts differ by 3%": replace(noisy, effect=UPSTREAM),
        "10% faster, starts differ by 3%": replace(noisy, effect=-0.1),
        "22% faster, starts differ by 5%": replace(null, effect=-0.22, starts=0.05),
    }
    print("| world | a verdict | better | better in one round | one round | interval covers | starts |")
    for name, world in worlds.items():
        *shares, starts = vars(rates(world, runs)).values()
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {starts:.1f} |", flush=True)


if __name__ == "__main__":
    main()
