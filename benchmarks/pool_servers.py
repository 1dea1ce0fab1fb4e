"""The bundled engine against SGLang's paged experts: real servers on one GPU, with the same slots and routing.

    python -m benchmarks.pool_servers --work DIR --granite-trace granite.npy [-- --set args.FLAG=VALUE ...]

The model is shaped like Qwen3-30B-A3B, in BF16. All arms are up at once and take turns; medians are shown. The
ceiling is a step that does nothing but read an LRU's misses, at the RAM's measured rate.
"""

from __future__ import annotations

import argparse
import os
import time
from importlib.metadata import version
from pathlib import Path
from random import Random
from statistics import fmean, median

import numpy as np
import torch
from lsg_engine import placement

from benchmarks import random_model, replay_plugin, routing
from benchmarks.random_model import SHAPE
from benchmarks.rig import RamMeter, cpu_name
from benchmarks.servers import Served, serving

RECIPE = """schema: 1
description: Random weights shaped like Qwen3-30B-A3B
engine: hybrid@{release}
model: {{path: {model}}}
hardware: auto
workload: {{purpose: benchmark}}
env: {{LK_POOL_SLOTS: {slots}, LK_POWER_SAVING: 1}}
args: {{skip-tokenizer-init: true, sleep-on-idle: true, disable-radix-cache: true, max-total-tokens: 16384,
  context-length: 8192, max-running-requests: 8, cuda-graph-bs-decode: [1, 8], cuda-graph-backend-prefill: disabled}}
variants:
  direct: {{}}
  staged: {{env: {{LK_POOL_NO_STAGE: 0}}}}
  gpu: &stock {{engine: sglang@{release}, unset: [env.LK_POOL_SLOTS, env.LK_POWER_SAVING]}}
  paged: {{<<: *stock, args: {{enable-paged-experts: true, paged-experts-num-resident: {slots}}}}}
"""
EXPERT_BYTES = 3 * SHAPE.hidden * SHAPE.intermediate * 2
ROUNDS = 3
_NEW_TOKENS = {1: 192, 8: 24}
_random = Random(0)


class Bench:
    def __init__(self, work: Path, layers: int) -> None:
        self.work, self.layers = work, layers
        replay_plugin.install(work / "plugin")
        paths = [work / "plugin", Path(__file__).parents[1], *filter(None, [os.environ.get("PYTHONPATH")])]
        os.environ.update(PYTHONPATH=os.pathsep.join(map(str, paths)), REPLAY_CONTROL=str(work / "control"))
        self.ram_rate = max(RamMeter(placement.plan(), 4).rate() for _ in range(2))

    def recipe(self, experts: int, slots: int) -> Path:
        model = random_model.write(self.work / f"model-{self.layers}x{experts}", self.layers, experts)
        path = self.work / f"experts-{experts}.yaml"
        path.write_text(RECIPE.format(release=version("sglang"), model=model, slots=slots))
        return path

    def replay(self, name: str, start: int = 0, trace: routing.Trace | None = None) -> None:
        if trace is not None:
            np.save(self.work / f"{name}.npy", trace[:, : self.layers])
        (self.work / "control").write_text(f"{self.work / name}.npy {start}")

    def decode(self, arms: dict[str, Served], name: str, trace: routing.Trace, slots: int) -> None:
        batch, trace = trace.shape[2], trace[:, : self.layers]
        if batch > slots // SHAPE.top_k:  # Paged experts would run without a graph, which is no fair race.
            arms = {arm: server for arm, server in arms.items() if arm != "paged"}
        tokens, rates = _NEW_TOKENS[batch], {arm: [] for arm in arms}
        self.replay(f"{name}-b{batch}", trace=trace)
        for turn in range(ROUNDS + 1):  # The first only warms the pools.
            self.replay(f"{name}-b{batch}", turn * tokens)
            for arm, server in arms.items():
                rates[arm].append(server.decode_rate(tokens, batch, input_ids=[prompt(1) for _ in range(batch)]))
                time.sleep(0.25)
        rate = {arm: median(each[1:]) for arm, each in rates.items()}
        misses, hit_rate = routing.lru_misses(trace[: (ROUNDS + 1) * tokens], slots)
        ceiling = batch * self.ram_rate / (misses * EXPERT_BYTES)
        show(f"decode, {name}, batch {batch}, LRU hit rate {hit_rate:.0%}", rate, ceiling)

    def prefill(self, arms: dict[str, Served]) -> None:
        rates: dict[str, list[float]] = {arm: [] for arm in arms}
        for _ in range(ROUNDS + 2):
            for arm, server in arms.items():
                rates[arm].append(4096 / server.generate(1, input_ids=prompt(4096))[1])
        show("prefill of 4096", {arm: median(each[2:]) for arm, each in rates.items()}, None)

    def accuracy(self, arms: dict[str, Served], trace: str) -> None:
        """Each arm's log-probabilities against the all-GPU server's prefill of the same tokens."""
        self.replay(trace)
        long_prompt = prompt(1536)
        for arm, server in arms.items():
            answer = server.generate(128, input_ids=(start := prompt(8)), return_logprob=True)[0]["meta_info"]
            decoded, tokens = zip(*(entry[:2] for entry in answer["output_token_logprobs"]), strict=True)
            in_decode = gap(decoded, scores(arms["gpu"], [*start, *tokens])[len(start) - 1 :])
            in_prefill = [
                gap(scores(server, ids), scores(arms["gpu"], ids)) for ids in (long_prompt[:256], long_prompt)
            ]
            print(
                f"mean log-probability gap, {arm}: decode {in_decode:.4f}, "
                f"prefill of 256 {in_prefill[0]:.4f}, of 1536 {in_prefill[1]:.4f}"
            )
        right = scores(arms["gpu"], long_prompt[:256])
        self.replay(trace, 300)
        print(
            f"the same gap with the wrong experts: {gap(scores(arms['gpu'], long_prompt[:256]), right):.4f}", flush=True
        )


def prompt(length: int) -> list[int]:
    return [_random.randrange(1, 150_000) for _ in range(length)]


def scores(server: Served, ids: list[int]) -> list[float]:
    answer = server.generate(1, input_ids=ids, return_logprob=True, logprob_start_len=0)[0]
    return [entry[0] for entry in answer["meta_info"]["input_token_logprobs"][1:]]


def gap(these: list[float], those: list[float]) -> float:
    return fmean(abs(a - b) for a, b in zip(these, those, strict=True))


def show(title: str, rates: dict[str, float], ceiling: float | None) -> None:
    def cell(arm: str, rate: float) -> str:
        ours = arm in ("direct", "staged")
        against = f" = {rate / rates['paged']:.2f}x paged" if ours and "paged" in rates else ""
        return (
            f"{arm} {rate:.0f}{against}{f' ({rate / ceiling:.0%} of the ceiling)' if ceiling and arm != 'gpu' else ''}"
        )

    print(f"{title}, tok/s: {' | '.join(cell(arm, rate) for arm, rate in rates.items())}", flush=True)


def show_memory(arms: dict[str, Served], layers: int, slots: int) -> None:
    for arm in arms.keys() & {"direct", "staged"}:
        status = arms[arm].status()
        pool, buffers = status["pool"], status["ranks"][0]["pool"]["prefill_buffer_bytes"]
        share = pool["device_bytes"] / (slots * layers * EXPERT_BYTES)
        print(
            f"{arm}: slots take {share:.3f} of slots x layers x expert size, prefill {buffers / 2**20:.0f} MiB; {pool}"
        )
        with open(status["log"]) as log:
            print(*(line.split("] ", 1)[-1] for line in log if "Load weight end" in line), end="")


def main() -> None:
    parser = argparse.ArgumentParser(description="The bundled engine against paged experts.")
    parser.add_argument("--work", type=Path, required=True, help="for checkpoints and traces, about 20 GB")
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--slots", type=int, default=32)
    parser.add_argument("--arms", nargs="+", default=["gpu", "paged", "direct", "staged"])
    parser.add_argument("--granite-trace", type=Path, help="from benchmarks.routing; adds servers with 32 experts")
    parser.add_argument("--granite-slots", type=int, default=16)
    parser.add_argument("serve", nargs="*", help="more arguments for lsgctl serve")
    options = parser.parse_args()
    bench = Bench(options.work.resolve(), options.layers)
    print(
        f"{torch.cuda.get_device_name()}, {cpu_name()}, "
        f"RAM {bench.ram_rate / 1e9:.0f} GB/s, SGLang {version('sglang')}",
        flush=True,
    )

    def synthetic(batch: int, rate: float) -> routing.Trace:
        steps = 1024 if batch == 1 else 128
        return routing.synthetic(steps, options.layers, batch, SHAPE.experts, SHAPE.top_k, options.slots, rate)

    sizes = {SHAPE.experts: options.slots, **({32: options.granite_slots} if options.granite_trace else {})}
    recipes = {experts: bench.recipe(experts, slots) for experts, slots in sizes.items()}
    torch.cuda.empty_cache()
    # Servers warm up on this trace, so it may name only experts that both models have.
    bench.replay("start", trace=routing.synthetic(8, options.layers, 1, 32, SHAPE.top_k, 16, 0.5))
    launches = {
        f"{arm} {experts}": [f"{path}:{arm}", *options.serve]
        for experts, path in recipes.items()
        for arm in options.arms
    }
    with serving(launches, together=True) as servers:
        arms, small = (
            {name.split()[0]: each for name, each in servers.items() if name.endswith(f" {n}")}
            for n in (SHAPE.experts, 32)
        )
        for batch in (1, 8):
            for rate in (0.5, 0.85):
                bench.decode(arms, f"synthetic-{rate * 100:.0f}", synthetic(batch, rate), options.slots)
        bench.replay("synthetic-50-b1")
        bench.prefill(arms)
        if "gpu" in arms:
            bench.accuracy(arms, "synthetic-50-b1")
        show_memory(arms, options.layers, options.slots)
        for batch in (1, 8) if small else ():
            bench.decode(small, "granite", np.load(options.granite_trace)[:, :, :batch], options.granite_slots)


if __name__ == "__main__":
    main()
