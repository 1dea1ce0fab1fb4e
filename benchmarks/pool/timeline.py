"""When each of the engine's kernels runs within a layer, by the GPU's profiler. The profiler slows a layer a little."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from statistics import mean
from typing import NamedTuple

import torch

_BUSY_US = 12  # A copy that is shorter had nothing to copy, and a combine that is shorter has not waited for the CPU.


class Kernel(NamedTuple):
    name: str
    start: float
    end: float


Layer = dict[str, Kernel]
"""A layer's kernels, in microseconds from the start of its `route`. A second kernel of a name is `name 2`."""
_NEXT = "the next route"


def record(run: Callable[[], object]) -> list[Layer]:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        run()
        torch.cuda.synchronize()
    return by_layer(Kernel(each.name, each.time_range.start, each.time_range.end) for each in profile.events())


def by_layer(events: Iterable[Kernel]) -> list[Layer]:
    named = ((re.search(r"lsg::(\w+)", each.name), each) for each in events)
    kernels = sorted((each._replace(name=name[1]) for name, each in named if name), key=lambda each: each.start)
    starts = [each.start for each in kernels if each.name == "route"]
    layers: list[Layer] = [{} for _ in starts]
    seen: Counter[tuple[int, str]] = Counter()
    for name, start, end in kernels:
        seen[layer := bisect_right(starts, start) - 1, name] += 1
        title = name if seen[layer, name] == 1 else f"{name} {seen[layer, name]}"
        layers[layer][title] = Kernel(name, start - starts[layer], end - starts[layer])
    for layer, start, following in zip(layers, starts, starts[1:], strict=False):
        layer[_NEXT] = Kernel("route", following - start, following - start)
    return layers


def of_steps(layers: list[Layer], depth: int) -> str:
    """Where a step's time goes, in a model of `depth` layers. Takes whole steps, and leaves out the last."""
    steps = [layers[first : first + depth] for first in range(0, len(layers) - depth, depth)]
    inner = [layer for step in steps for layer in step[:-1]]
    experts = mean(sum(layer["combine"].end for layer in step) for step in steps)
    attention = depth * mean(layer[_NEXT].start - layer["combine"].end for layer in inner)
    rest = mean(sum(layer[_NEXT].start for layer in step) for step in steps) - experts - attention
    parts = {"experts": experts, "attention and routers": attention, "between two steps": rest}
    return ", ".join(f"{name} {took / 1e3:.2f} ms" for name, took in parts.items()) + f"\n{means(inner)}"


def means(layers: list[Layer]) -> str:
    """A line for each kind of layer, since a mean over all would show no layer that there is."""
    kinds: dict[str, list[Layer]] = defaultdict(list)
    for layer in layers:
        fetch, combine = (layer[name].end - layer[name].start > _BUSY_US for name in ("fetch_wave", "combine"))
        kinds[f"{'a' if fetch else 'no'} fetch, {'a' if combine else 'no'} wait for the CPU"].append(layer)
    lines = []
    for kind, alike in sorted(kinds.items()):
        cells = []
        for title in max(alike, key=len):
            own = [layer[title] for layer in alike if title in layer]
            cells.append(f"{title} {mean(each.start for each in own):.0f}-{mean(each.end for each in own):.0f}")
        lines.append(f"  {kind} ({len(alike) / len(layers):.0%}): {', '.join(cells)}")
    return "\n".join(lines)
