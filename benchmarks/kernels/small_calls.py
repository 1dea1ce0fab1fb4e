"""Times the calls that a decode step beside a GPU makes to the CPU: one token, and a few experts that no cache holds.

    python -m benchmarks.kernels.small_calls [--teams 14:auto 6:avx2] [--formats mxfp4 Q4_K] [--choices] [--cached]

Calls go round the layers of a store far larger than the cache, with a pause between two calls, as attention makes.
The arms take turns, and each figure is a mean in microseconds, without the slowest twentieth of the calls.
"""

from __future__ import annotations

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from statistics import fmean

import torch
from lsg_engine import placement
from lsg_engine.cpu import CpuExperts, Workers, isa, library
from lsg_engine.formats import Bf16
from lsg_engine.layout import ExpertLayout
from lsg_engine.store import HostStore

from benchmarks.harness.rig import ALL_FORMATS, SHAPES, cpu_name, filled_store
from benchmarks.kernels.cpu import spec_of

LAYERS, CALLS_A_TURN, CALLS_OF_A_TRIAL = 24, 40, 700
Call = Callable[[], object]


def calls_round(layers: list[CpuExperts[HostStore]], count: int) -> Iterator[Call]:
    """Endless calls for `count` experts each. An expert comes again only after all the others."""
    store = layers[0].store
    x, weights = torch.randn(1, store.spec.hidden).bfloat16(), torch.rand(1, count)
    out = torch.zeros(x.shape)
    ids = torch.randperm(store.experts)[: store.experts // count * count].view(-1, 1, count).int()
    forward = layers[0].workers.native.lsg_experts_forward
    yield from cycle(
        partial(forward, layer.handle, x.data_ptr(), own.data_ptr(), weights.data_ptr(), 1, count, out.data_ptr(), None)
        for own in ids
        for layer in layers
    )


def microseconds(call: Call, gap: float) -> float:
    end = time.perf_counter() + gap * 1e-6
    while (start := time.perf_counter()) < end:
        pass
    call()
    return (time.perf_counter() - start) * 1e6


def fixed_ways() -> dict[str, library.Choices]:
    """One plain way, and each way that differs from it in one choice."""
    plain = {"order": 0, "cache": 0, "tasks": 0, "fetch_while_waiting": 1}
    return {"plain": library.Choices(**plain)} | {
        f"{name}={option}": library.Choices(**plain | {name: number})
        for name, options in library.CHOICES.items()
        for number, option in enumerate(options)
        if number != plain[name]
    }


def measure(options: argparse.Namespace, layers: list[CpuExperts[HostStore]], count: int) -> dict[str, float]:
    workers, calls = layers[0].workers, calls_round(layers, count)
    for call in islice(calls, CALLS_OF_A_TRIAL):
        microseconds(call, options.gap)
    times: dict[str, list[float]] = defaultdict(list)
    for _ in range(options.rounds):
        times["as the engine chooses"] += [microseconds(call, options.gap) for call in islice(calls, CALLS_A_TURN)]
        for call in islice(calls, CALLS_A_TURN if options.cached else 0):
            call()
            times["just read"].append(microseconds(call, options.gap))
        for name, choices in fixed_ways().items() if options.choices else ():
            workers.fix_choices(choices)
            times[name] += [microseconds(call, options.gap) for call in islice(calls, CALLS_A_TURN)]
            workers.fix_choices(None)
    return {name: fmean(sorted(each)[: len(each) * 19 // 20]) for name, each in times.items()}


def compile_side_by_side(isas: set[str], names: list[str]) -> None:
    formats = {Bf16(), *(ALL_FORMATS[name] for name in names)}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        builds = [threads.submit(library.library, each) for each in isas]
        builds += [threads.submit(library.format_library, each, format) for each in isas for format in formats]
    for build in builds:
        build.result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--teams", nargs="+", default=["2:auto"], help="each as THREADS:ISA")
    parser.add_argument("--formats", nargs="+", choices=ALL_FORMATS, default=["mxfp4", "Q4_K"])
    parser.add_argument("--shape", choices=SHAPES, default="qwen3-30b")
    parser.add_argument("--experts", nargs="+", type=int, default=[1, 2, 4], help="of one call")
    parser.add_argument("--gap", type=float, default=60, help="microseconds between two calls")
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--choices", action="store_true", help="also time each way that the engine chooses from")
    parser.add_argument("--cached", action="store_true", help="also time experts that the workers have just read")
    options = parser.parse_args()
    torch.set_num_threads(1)
    teams = [(placement.plan(int(team.split(":")[0])), isa.candidates(team.split(":")[1])[0]) for team in options.teams]
    compile_side_by_side({name for _, name in teams}, options.formats)
    cpus = os.sched_getaffinity(0)
    print(f"{cpu_name()}; microseconds a call for {options.experts} experts")
    for name in options.formats:
        spec = spec_of(SHAPES[options.shape], name)
        experts = max(*options.experts, int(options.gigabytes * 2**30 / LAYERS / ExpertLayout(spec).nbytes))
        stores = [filled_store(spec, experts, teams[0][0].nodes) for _ in range(LAYERS)]
        for plan, instructions in teams:
            workers = Workers(plan, power_saving=True, isa=instructions)
            layers = [CpuExperts(workers, store) for store in stores]
            os.sched_setaffinity(0, plan.seats[0].cpus)  # The caller is a worker too.
            columns = [measure(options, layers, count) for count in options.experts]
            os.sched_setaffinity(0, cpus)
            print(f"{name}, {plan.threads} threads, {workers.isa}")
            for arm in columns[0]:
                print(f"  {arm:26}", *(f"{column[arm]:7.1f}" for column in columns), flush=True)
            del workers, layers  # Ends the threads, which would spin on the next team's cores.


if __name__ == "__main__":
    main()
