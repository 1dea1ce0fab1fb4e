"""Times the pool on a few MoE layers, without a server: for tuning, since it starts in seconds.

    python -m benchmarks.pool.layers '' LSG_PCIE_SHARE=1 LK_THREADS=2 'fill_margin=1 horizon=4'

Each argument is an arm: the engine's variables, and the policy's constants. A busy wait stands in for attention. A cell
has a layer's microseconds, then its experts: [m]issed, [f]etched, computed by the [c]pu, filled in the [b]ackground and
in the [g]ap, and last how long the link and the CPU were busy. The first row is the serial limit: a layer's time with
every expert in a slot, plus LRU's missed bytes at the RAM's rate.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import groupby, product
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import torch
from lsg_engine import placement
from lsg_engine.cpu import Workers
from lsg_engine.pool.library import Counters
from lsg_engine.pool.router import Router
from lsg_engine.pool.rules import Phase
from lsg_engine.runtime import Runtime, make_runtime
from lsg_engine.spec import ExpertSpec
from lsg_engine.store import HostStore

from benchmarks.harness import routing
from benchmarks.harness.replay import UNTIL_WORKERS_SLEEP
from benchmarks.harness.replay_router import RecordedRouter
from benchmarks.harness.rig import (
    ALL_FORMATS,
    SHAPES,
    RamMeter,
    cpu_name,
    filled_store,
    parse_arm,
    threads_beside_gpu,
)
from benchmarks.pool import timeline
from benchmarks.pool.attention import AttentionOfGemms, busy_wait

SHAPE = SHAPES["qwen3-30b"]
_STEPS, _NEVER_CHOSEN = 320, -1e4


class Course(NamedTuple):
    title: str
    routing: routing.Recording
    slots: int
    rows_per_request: int = 1


class Cell(NamedTuple):
    microseconds: float
    text: str
    timeline: str


class Layers:
    def __init__(self, runtime: Runtime, stores: Sequence[HostStore], gemms: bool, profile: bool) -> None:
        self.runtime, self.stores, self.profile = runtime, stores, profile
        self.layers = [runtime.add_layer(store) for store in stores]
        self._attentions = [AttentionOfGemms() if gemms else busy_wait for _ in stores]

    def decode(self, course: Course) -> Cell:
        self.runtime.phase, self.runtime.rows_per_request = Phase.DECODE, course.rows_per_request
        steps = torch.from_numpy(course.routing.ids).int().cuda()
        ids, scores = steps[0].clone(), self._scores(course.routing)
        recorded = scores[0].clone()
        real = Router(torch.empty(SHAPE.experts, SHAPE.hidden, dtype=torch.bfloat16, device="cuda"))
        routers = zip(self.stores, (RecordedRouter.in_place_of(real, rows) for rows in recorded), strict=True)
        self.runtime.routers.update(routers if self.runtime.settings.look_ahead else ())
        forward = self._forward(ids)
        forward()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            forward()

        def replay(step: int) -> None:
            ids.copy_(steps[step])
            recorded.copy_(scores[step])
            graph.replay()

        return self._timed(course.title, replay, len(steps))

    def prompt(self, tokens: int) -> Cell:
        self.runtime.phase, self.runtime.rows_per_request = Phase.PROMPT, 1
        steps = torch.rand(8, len(self.layers), tokens, SHAPE.experts, device="cuda").topk(SHAPE.top_k).indices.int()
        ids = steps[0].clone()
        forward = self._forward(ids)

        def run(step: int) -> None:
            ids.copy_(steps[step])
            self.runtime.begin_step()
            forward()

        return self._timed(f"prompt of {tokens}", run, len(steps))

    def _scores(self, recording: routing.Recording) -> torch.Tensor:
        """What the routers read at each step. Without recorded scores, that is noise."""
        rows = torch.randn(*recording.ids.shape[:3], SHAPE.hidden, device="cuda", dtype=torch.bfloat16)
        if recording.scores is not None:
            rows.fill_(_NEVER_CHOSEN)[..., : recording.scores.shape[-1]] = torch.from_numpy(recording.scores)
        return rows

    def _forward(self, ids: torch.Tensor) -> Callable[[], None]:
        tokens = ids.shape[1]
        x, weights = torch.randn(tokens, SHAPE.hidden).bfloat16().cuda(), torch.rand(ids.shape[1:]).cuda()

        def forward() -> None:
            for attend, layer, own in zip(self._attentions, self.layers, ids, strict=True):
                attend(x)
                layer(x, own, weights)

        return forward

    def _timed(self, title: str, run: Callable[[int], None], steps: int) -> Cell:
        assert self.runtime.pool
        for part in range(steps * 3 // 8), range(steps * 3 // 8, steps):  # The first warms the pool and the planner.
            torch.cuda.synchronize()
            before, start = self.runtime.pool.counters(), time.perf_counter()
            for step in part:
                run(step)
            torch.cuda.synchronize()
        calls = len(part) * len(self.layers)
        took = (time.perf_counter() - start) / calls * 1e6
        each = Counters(*((new - old) / calls for new, old in zip(self.runtime.pool.counters(), before, strict=True)))
        text = (
            f"{took:.0f} ({each.misses:.1f}m {each.fetches:.1f}f {each.cpu_experts:.1f}c "
            f"{each.fills:.1f}b {each.gap_copies:.1f}g {each.fetch_ns / 1e3:.0f}/{each.cpu_ns / 1e3:.0f})"
        )
        layers = timeline.record(lambda: [run(step) for step in range(min(steps, 24))]) if self.profile else []
        return Cell(took, text, f"{title}\n{timeline.means(layers)}")


def courses_of(options: argparse.Namespace) -> list[Course]:
    def synthetic(steps: int, batch: int, rate: float) -> routing.Recording:
        sizes = options.layers, batch, SHAPE.experts, SHAPE.top_k, options.slots
        return routing.Recording(routing.synthetic(steps, *sizes, rate))

    rates = options.rate or (0.25, 0.7, 0.85)
    found = [Course(f"b1 {rate:.0%}", synthetic(_STEPS, 1, rate), options.slots) for rate in rates]
    found.append(Course(f"b8 {rates[-1]:.0%}", synthetic(32, 8, rates[-1]), options.slots))
    for path in options.trace:
        ids, scores = routing.load(path).part(slice(2 * _STEPS), slice(options.layers), slice(1))
        slots = min(options.slots, (ids.max() + 1) // 2)
        found.append(Course(path.stem, routing.Recording(routing.widened(ids, SHAPE.top_k), scores), slots))
    return found + [verified(each, options.verify) for each in found if options.verify and each.title[:2] != "b8"]


def verified(course: Course, rows: int) -> Course:
    """Each step has so many of the course's steps in a row, as if every draft token were accepted."""
    steps = len(course.routing.ids) // rows
    arrays = (
        None
        if each is None
        else each[: steps * rows, :, 0].reshape(steps, rows, each.shape[1], -1).swapaxes(1, 2).copy()
        for each in course.routing
    )
    return Course(f"{course.title}, {rows} rows", routing.Recording(*arrays), course.slots, rows)


@contextmanager
def running(arm: str, slots: int, stores: Sequence[HostStore], gemms: bool, profile: bool = False) -> Iterator[Layers]:
    settings, policy = parse_arm(f"LK_POOL_SLOTS={slots} {arm}")
    workers = Workers(placement.plan(settings.threads or threads_beside_gpu()), True, settings.cpu_isa)
    with closing(make_runtime(settings, workers, torch.device("cuda"), policy)) as runtime:
        yield Layers(runtime, stores, gemms, profile)
    time.sleep(UNTIL_WORKERS_SLEEP)


def serial_limits(
    courses: Sequence[Course], stores: Sequence[HostStore], gemms: bool, ram_rate: float
) -> Iterator[str]:
    with running("", SHAPE.experts, stores, gemms) as layers:
        assert layers.runtime.pool
        for number in range(len(stores)):
            layers.runtime.pool.seed(number, range(SHAPE.experts))
        layers.runtime.pool.drain()
        for course in courses:
            resident = layers.decode(course._replace(routing=course.routing.part(slice(64)))).microseconds
            misses = routing.lru_misses(course.routing.ids, course.slots)[0] / len(stores)
            limit = resident + misses * stores[0].layout.nbytes / ram_rate * 1e6
            yield f"{limit:.0f} ({resident:.0f} + {misses:.1f}m)"


def run_arm(
    options: argparse.Namespace, arm: str, courses: Sequence[Course], stores: Sequence[HostStore], profile: bool = False
) -> list[Cell]:
    cells: list[Cell] = []
    for slots, alike in groupby(courses, key=lambda each: each.slots):
        with running(arm, slots, stores, options.gemms, profile) as layers:
            cells += map(layers.decode, alike)
            cells += map(layers.prompt, options.prompt if slots == options.slots else ())
    return cells


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("arms", nargs="*", default=[""])
    parser.add_argument("--layers", type=int, default=16)
    parser.add_argument("--slots", type=int, default=32, help="at most half of a trace's experts get slots")
    parser.add_argument("--format", choices=ALL_FORMATS, default="mxfp4")
    parser.add_argument("--rate", type=float, action="append", help="an LRU hit rate for synthetic routing")
    parser.add_argument("--trace", type=Path, action="append", default=[], help="real routing, with scores or without")
    parser.add_argument("--verify", type=int, help="also runs each routing as verify steps of so many rows")
    parser.add_argument("--prompt", type=int, action="append", default=[], help="a prompt's length")
    parser.add_argument("--gemms", action="store_true", help="gives attention's stand-in real matrix products")
    parser.add_argument("--rounds", type=int, default=3, help="in which the arms take turns; the median is shown")
    parser.add_argument("--profile", action="store_true", help="adds a timeline of the first arm's kernels")
    return parser.parse_args()


def main() -> None:
    options = parse()
    spec = ExpertSpec.uniform(SHAPE.hidden, SHAPE.intermediate, ALL_FORMATS[options.format])
    stores = [filled_store(spec, SHAPE.experts) for _ in range(options.layers)]
    courses = sorted(courses_of(options), key=lambda each: each.slots)
    ram_rate = RamMeter(placement.plan(threads_beside_gpu())).rate()
    print(f"{torch.cuda.get_device_name()}, {cpu_name()}, RAM {ram_rate / 1e9:.0f} GB/s, {options.format}")
    print(*(each.title for each in courses), *(f"prompt of {tokens}" for tokens in options.prompt), sep=" | ")
    print(*serial_limits(courses, stores, options.gemms, ram_rate), "the serial limit", sep=" | ", flush=True)
    rows: dict[str, list[list[Cell]]] = {arm: [] for arm in options.arms}
    for _, arm in product(range(options.rounds), rows):
        rows[arm].append(run_arm(options, arm, courses, stores))
    for arm, rounds in rows.items():
        print(*(median_low(cells).text for cells in zip(*rounds, strict=True)), arm, sep=" | ")
    if options.profile:
        print(*(cell.timeline for cell in run_arm(options, options.arms[0], courses, stores, profile=True)), sep="\n")


if __name__ == "__main__":
    main()
