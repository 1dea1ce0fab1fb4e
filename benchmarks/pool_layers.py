"""Times the pool on a few MoE layers in a CUDA graph, without a server: for tuning, since it starts in seconds.

    python -m benchmarks.pool_layers '' LSG_PCIE_SHARE=0 'LK_POOL_NO_STAGE=0' 'half_life=4 fill_margin=1'

Each argument is an arm: the engine's variables, and the policy's constants. A busy wait stands in for attention.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
import torch
from lsg_engine import placement
from lsg_engine.cpu import Workers
from lsg_engine.formats import FORMATS
from lsg_engine.pool.pool import Policy
from lsg_engine.runtime import Forward, Runtime
from lsg_engine.settings import Settings
from lsg_engine.spec import ExpertSpec

from benchmarks import routing
from benchmarks.rig import SHAPES, filled_store

SHAPE = SHAPES["qwen3-30b"]
_ATTENTION_CYCLES = 200_000


def decode(runtime: Runtime, layers: list[Forward], trace: routing.Trace) -> str:
    steps = torch.from_numpy(trace).cuda()
    ids = steps[0].clone()
    x, weights = torch.randn(ids.shape[1], SHAPE.hidden).bfloat16().cuda(), torch.rand(ids.shape[1:]).cuda()

    def forward() -> None:
        for layer, own in zip(layers, ids, strict=True):
            torch.cuda._sleep(_ATTENTION_CYCLES)
            layer(x, own, weights)

    forward()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        forward()
    for part in steps.tensor_split([len(steps) // 4]):  # The first quarter warms the pool.
        torch.cuda.synchronize()
        before, start = runtime.pool_report() or {}, time.perf_counter()
        for step in part:
            ids.copy_(step)
            graph.replay()
        torch.cuda.synchronize()
    calls, after = len(part) * len(layers), runtime.pool_report() or {}
    misses, fetches, admissions = ((after[key] - before[key]) / calls for key in ("misses", "fetches", "admissions"))
    return (
        f"{(time.perf_counter() - start) / calls * 1e6:5.0f} us ({misses:.1f}m "
        f"{fetches:.1f}f {admissions - fetches:.1f}b)"
    )


def prefill(runtime: Runtime, layers: list[Forward], tokens: int = 4096) -> str:
    x, weights = torch.randn(tokens, SHAPE.hidden).bfloat16().cuda(), torch.rand(tokens, SHAPE.top_k).cuda()
    ids = torch.rand(tokens, SHAPE.experts).topk(SHAPE.top_k).indices.int().cuda()
    for _ in range(3):
        runtime.begin_step()
        start = time.perf_counter()
        for layer in layers:
            layer(x, ids, weights)
        torch.cuda.synchronize()
    return f"{(time.perf_counter() - start) / len(layers) * 1e3:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the pool on a few layers.")
    parser.add_argument("arms", nargs="*", default=[""])
    parser.add_argument("--layers", type=int, default=3)
    parser.add_argument("--slots", type=int, default=32)
    parser.add_argument("--format", choices=FORMATS, default="bf16")
    options = parser.parse_args()
    spec = ExpertSpec(SHAPE.hidden, SHAPE.intermediate, FORMATS[options.format])
    stores = [filled_store(spec, SHAPE.experts) for _ in range(options.layers)]
    traces = {
        f"b{batch} {rate:.0%}": routing.synthetic(
            steps, options.layers, batch, SHAPE.experts, SHAPE.top_k, options.slots, rate
        )
        for batch, steps in ((1, 400), (8, 40))
        for rate in (0.5, 0.85)
    }
    traces["b1 100%"] = np.repeat(traces["b1 50%"][:1], 100, axis=0)
    print(
        f"A layer's time (misses, fetches, background fills) on {torch.cuda.get_device_name()}:",
        " | ".join(traces),
        "| prefill",
    )
    for arm in options.arms:
        given = dict(word.split("=") for word in arm.split())
        settings = Settings.from_env({"LK_POOL_SLOTS": str(options.slots), **given})
        policy = Policy(**{name: float(value) for name, value in given.items() if name in Policy._fields})
        workers = Workers(
            placement.plan(settings.threads or max(1, placement.plan().threads - 2)), True, settings.cpu_isa
        )
        runtime = Runtime(settings, workers, torch.device("cuda"), policy)
        layers = [runtime.add_layer(store) for store in stores]
        print(
            " | ".join([*(decode(runtime, layers, trace) for trace in traces.values()), prefill(runtime, layers), arm]),
            flush=True,
        )
        runtime.close()
        time.sleep(0.25)  # Until this arm's workers sleep.


if __name__ == "__main__":
    main()
