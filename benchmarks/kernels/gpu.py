"""Times one layer's step with every expert in VRAM, or a dense layer, in a CUDA graph, and checks it against float64.

    python -m benchmarks.kernels.gpu [--formats mxfp4 Q2_K Q4_K+Q6_K] [--shapes v4.1] [--profile]
    python -m benchmarks.kernels.gpu --dense [5120x2048] --formats bf16 Q4_K

A step's time includes grouping the pairs, the report to the host, both products and the sum. Routing is uniform. A
graph holds enough different steps, or copies of a dense layer, that their weights cannot stay in the L2 cache.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from statistics import median

import torch
from lsg_engine import placement, reference
from lsg_engine.cpu import Workers
from lsg_engine.formats.base import Matrix
from lsg_engine.gpu.library import Compiler, compile_step
from lsg_engine.gpu.linear import GpuLinear, compile_linear
from lsg_engine.layout import ExpertLayout
from lsg_engine.runtime import Forward, make_runtime
from lsg_engine.settings import Settings
from lsg_engine.spec import ExpertSpec, Formats
from lsg_engine.store import HostStore

from benchmarks.harness.rig import ALL_FORMATS, SHAPES, Shape, filled_store, kernel_times
from tests.support.experts import random_matrix

ROUNDS = 9
DENSE_SHAPES = ["5120x2048", "2048x4096", "512x2048", "151936x2048"]
BEYOND_THE_CACHE = 128 << 20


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
    line = describe(took, read, operations, error)
    return f"{line}; {kernel_times(graph.replay, steps)}" if profile else line


def measure_dense(layers: list[GpuLinear], nbytes: int, last_rows: torch.Tensor, tokens: int) -> str:
    x = torch.randn(tokens, last_rows.shape[1], device="cuda").bfloat16()
    out, want = layers[0](x), x[-1].cpu().double() @ last_rows.T
    error = (out[-1, -len(want) :].cpu() - want).norm() / want.norm()
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        for layer in layers:
            layer(x, out)
    return describe(seconds(graph.replay) / len(layers), nbytes, 2 * out.numel() * x.shape[1], error)


def describe(took: float, read: float, operations: int, error: torch.Tensor) -> str:
    return (
        f"{took * 1e6:8.1f} us {read / took / 1e9:5.0f} GB/s {operations / took / 1e12:4.0f} TFLOP/s, error {error:.4f}"
    )


def formats_of(name: str) -> Formats:
    """One name for all matrices, or gate and up's, a plus sign, and down's."""
    wide, _, down = name.partition("+")
    if unknown := {wide, down or wide} - set(ALL_FORMATS):
        raise SystemExit(f"unknown format {unknown.pop()}; known: {', '.join(ALL_FORMATS)}")
    return Formats(ALL_FORMATS[wide], ALL_FORMATS[wide], ALL_FORMATS[down or wide])


def time_dense(compiler: Compiler, options: argparse.Namespace) -> None:
    formats = {name: formats_of(name).up for name in options.formats or ["bf16", "Q8_0", "Q6_K", "Q4_K"]}
    with ThreadPoolExecutor() as builders:
        list(builders.map(lambda format: compile_linear(compiler, format, torch.bfloat16), formats.values()))
    for shape, (name, format) in product(options.dense or DENSE_SHAPES, formats.items()):
        rows, cols = map(int, shape.split("x"))
        band = random_matrix(format, math.gcd(rows, 128), cols)
        planes = [each.cuda().repeat(rows // len(each), 1) for each in (band.codes, band.scales) if each is not None]
        nbytes = sum(plane.nbytes for plane in planes)
        copies = (Matrix(*map(torch.clone, planes)) for _ in range(math.ceil(BEYOND_THE_CACHE / nbytes)))
        layers = [GpuLinear(compiler, matrix, format, torch.bfloat16) for matrix in copies]
        last_rows = format.decode(band, torch.float64)
        for tokens in options.tokens or [1, 8, 32, 64, 512, 4096]:
            print(f"{shape} {name} {tokens:4}:", measure_dense(layers, nbytes, last_rows, tokens), flush=True)


def time_experts(compiler: Compiler, options: argparse.Namespace) -> None:
    specs = {
        (name, format): ExpertSpec(SHAPES[name].hidden, SHAPES[name].intermediate, formats_of(format))
        for name in options.shapes
        for format in options.formats or ["mxfp4", "nvfp4", "int4", "fp8", "bf16", "Q4_K+Q6_K", "Q2_K+Q3_K"]
    }
    with ThreadPoolExecutor() as builders:
        list(builders.map(lambda spec: compile_step(compiler, ExpertLayout(spec)), specs.values()))
    workers = Workers(placement.plan(), power_saving=True)
    for (name, format), spec in specs.items():
        shape = SHAPES[name]
        store = filled_store(spec, shape.experts)
        runtime = make_runtime(Settings(pool_slots=shape.experts), workers, torch.device("cuda"))
        layer = runtime.add_layer(store)
        assert runtime.pool
        runtime.pool.seed(0, range(shape.experts))
        runtime.pool.drain()
        for tokens in options.tokens or [1, 8, 256, 4096]:
            print(f"{name} {format} {tokens:4}:", measure(layer, store, shape, tokens, options.profile), flush=True)
        runtime.close()


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the GPU kernels with every weight resident.")
    parser.add_argument("--formats", nargs="+", help="GGUF's types are in capitals; in Q4_K+Q6_K, down is Q6_K")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["qwen3-30b", "v4.1"])
    parser.add_argument("--dense", nargs="*", metavar="ROWSxCOLS", help="times dense layers in place of experts")
    parser.add_argument("--tokens", nargs="+", type=int)
    parser.add_argument("--profile", action="store_true", help="adds each kernel's microseconds a step of experts")
    options = parser.parse_args()
    print(torch.cuda.get_device_name())
    run = time_experts if options.dense is None else time_dense
    run(Compiler.for_gpu(torch.cuda.get_device_capability()), options)


if __name__ == "__main__":
    main()
