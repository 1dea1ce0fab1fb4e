"""Times one layer's step with every expert in VRAM, in a CUDA graph, and checks it against float64.

    python -m benchmarks.kernels.gpu [--formats mxfp4 bf16] [--shapes v4.1] [--profile]

The time is the whole step's: grouping the pairs, the report to the host, both products and the sum. Routing is uniform,
and a graph holds enough different steps that their weights cannot stay in the L2 cache.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import torch
from lsg_engine import placement, reference
from lsg_engine.cpu import Workers
from lsg_engine.formats import FORMATS
from lsg_engine.gpu.library import Compiler, compile_step
from lsg_engine.layout import ExpertLayout
from lsg_engine.runtime import Forward, make_runtime
from lsg_engine.settings import Settings
from lsg_engine.spec import ExpertSpec
from lsg_engine.store import HostStore

from benchmarks.harness.rig import SHAPES, Shape, filled_store, kernel_times

ROUNDS = 9


def seconds(run: Callable[[], None]) -> float:
    times = []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        run()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3)
    return median(times)


def measure(layer: Forward, store: HostStore, shape: Shape, tokens: int, profile: bool) -> str:
    steps = 32 if tokens <= 8 else 2
    x = torch.randn(tokens, shape.hidden, device="cuda").bfloat16()
    weights = torch.rand(tokens, shape.top_k, device="cuda")
    routings = torch.rand(steps, tokens, shape.experts, device="cuda").topk(shape.top_k).indices.int()
    out = layer(x, routings[0], weights)
    # All of the store's experts are alike, so the reference computes only the first expert.
    want = reference.expert_forward(store.spec, store.read(0), x[-1:].cpu().double()) * weights[-1].sum().item()
    error = (out[-1:].cpu() - want).norm() / want.norm()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for ids in routings:
            layer(x, ids, weights)
    took = seconds(graph.replay) / steps
    read = sum(len(ids.unique()) for ids in routings) / steps * store.layout.nbytes
    operations = 6 * tokens * shape.top_k * shape.hidden * shape.intermediate
    line = (
        f"{took * 1e6:8.1f} us {read / took / 1e9:5.0f} GB/s {operations / took / 1e12:4.0f} TFLOP/s, error {error:.4f}"
    )
    return f"{line}; {kernel_times(graph.replay, steps)}" if profile else line


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the GPU kernels with every expert resident.")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=["mxfp4", "nvfp4", "int4", "fp8", "bf16"])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["qwen3-30b", "v4.1"])
    parser.add_argument("--tokens", nargs="+", type=int, default=[1, 8, 256, 4096])
    parser.add_argument("--profile", action="store_true", help="adds each kernel's microseconds a step")
    options = parser.parse_args()
    specs = {
        (name, format): ExpertSpec.uniform(SHAPES[name].hidden, SHAPES[name].intermediate, FORMATS[format])
        for name in options.shapes
        for format in options.formats
    }
    compiler = Compiler.for_gpu(torch.cuda.get_device_capability())
    with ThreadPoolExecutor() as builders:
        list(builders.map(lambda spec: compile_step(compiler, ExpertLayout(spec)), specs.values()))
    print(torch.cuda.get_device_name())
    workers = Workers(placement.plan(), power_saving=True)
    for (name, format), spec in specs.items():
        shape = SHAPES[name]
        store = filled_store(spec, shape.experts)
        runtime = make_runtime(Settings(pool_slots=shape.experts), workers, torch.device("cuda"))
        layer = runtime.add_layer(store)
        assert runtime.pool
        runtime.pool.seed(0, range(shape.experts))
        runtime.pool.drain()
        for tokens in options.tokens:
            print(f"{name} {format} {tokens:4}:", measure(layer, store, shape, tokens, options.profile), flush=True)
        runtime.close()


if __name__ == "__main__":
    main()
