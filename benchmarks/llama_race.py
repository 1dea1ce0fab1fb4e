"""The bundled engine under `lsgctl serve` against llama.cpp, on all 48 layers of Qwen3-30B-A3B's shape.

    python -m benchmarks.llama_race --work /dev/shm/race --llama FOLDER [-- --set args.FLAG=VALUE ...]

Both get random MXFP4 experts, BF16 dense layers, the same routing and threads, and VRAM for a quarter of the experts.
Our stream buffer comes on top of that, as llama.cpp's compute buffer does. Our times are whole HTTP requests with
sampling; llama.cpp's have neither. Each of its figures is the best of the settings that are printed before it.
"""

from __future__ import annotations

import argparse
import json
import math
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from lsg_engine import placement
from lsg_engine.formats import Mxfp4
from lsg_engine.layout import ExpertLayout
from lsg_engine.spec import ExpertSpec

from benchmarks import llama_peer, random_model, routing
from benchmarks.llama_peer import Llama, Placement
from benchmarks.random_model import SHAPE
from benchmarks.replay import Replay
from benchmarks.rig import RamMeter, cpu_name
from benchmarks.servers import serving

RECIPE = """schema: 1
description: Random weights shaped like Qwen3-30B-A3B
engine: hybrid@{release}
model: {{path: {model}}}
hardware: auto
workload: {{purpose: benchmark}}
env: {{LK_POOL_SLOTS: {slots}, LK_POWER_SAVING: 1, LSG_QUANTIZE: mxfp4}}
args: {{load-format: dummy, skip-tokenizer-init: true, sleep-on-idle: true, disable-radix-cache: true,
  max-total-tokens: 16384, context-length: 8192, max-running-requests: 8, cuda-graph-bs-decode: [1, 8]}}
variants:
  direct: {{}}
  staged: {{env: {{LK_POOL_NO_STAGE: 0}}}}
  avx2: {{env: {{LSG_CPU_ISA: avx2}}}}
  graphs: {{args: {{cuda-graph-backend-prefill: breakable, cuda-graph-bs-prefill: [32, 128, 256, 512, 1024]}}}}
"""
LAYERS, SLOTS = 48, SHAPE.experts // 4
PROMPTS = (32, 64, 128, 256, 512, 1023, 1024, 2048, 4096)
UNIFORM = SLOTS / SHAPE.experts  # The hit rate at which synthetic routing favours no expert.
HIT_RATES = (UNIFORM, 0.7, 0.85)

Results = dict[str, dict[str, float]]
"""Seconds, by measurement and then by arm."""


def trace(hit_rate: float, clients: int = 1) -> routing.Trace:
    steps = (4096 if hit_rate == UNIFORM else 1024) if clients == 1 else 128
    own = routing.synthetic(steps, llama_peer.ROUTERS, clients, SHAPE.experts, SHAPE.top_k, SLOTS, hit_rate)
    return own[:, np.arange(LAYERS) % llama_peer.ROUTERS]


def prompt_title(tokens: int) -> str:
    return f"first token of {tokens}"


def decode_title(hit_rate: float, clients: int) -> str:
    return f"decode at {hit_rate:.0%}, {clients} client(s)"


def show(title: str, seconds: dict[str, float]) -> None:
    def cell(each: float) -> str:
        return f"{1 / each:.1f} tok/s" if title.startswith("decode") else f"{each * 1e3:.0f} ms"

    print(title, *(f"{arm} {cell(each)}" for arm, each in seconds.items()), sep=" | ", flush=True)


def run_ours(options: argparse.Namespace, traces: dict[tuple[float, int], routing.Trace]) -> Results:
    work, results = options.work, {}
    replay = Replay(work)
    replay.follow("uniform", trace=traces[UNIFORM, 1])
    (work / "config.json").write_text(json.dumps(random_model.config(LAYERS)))
    (work / "race.yaml").write_text(RECIPE.format(release=version("sglang"), model=work, slots=SLOTS))
    launches = {arm: [f"{work / 'race.yaml'}:{arm}", *options.serve] for arm in options.arms}
    with ThreadPoolExecutor() as meanwhile:
        written = options.llama and meanwhile.submit(llama_peer.write_gguf, work / "model.gguf", LAYERS)
        with serving(launches, together=True) as arms:
            if written:
                written.result()
            for tokens in PROMPTS:
                results[title := prompt_title(tokens)] = replay.first_token_seconds(arms, "uniform", tokens)
                show(title, results[title])
            for (rate, clients), own in traces.items():
                decoding = {arm: arms[arm] for arm in ("direct", "staged")[: 1 + (clients == 1)] if arm in arms}
                rates = replay.decode_rates(decoding, f"decode-{rate}-{clients}", own)
                results[title := decode_title(rate, clients)] = {arm: 1 / each for arm, each in rates.items()}
                show(title, results[title])
    return results


def run_llama(options: argparse.Namespace, traces: dict[tuple[float, int], routing.Trace], threads: int) -> Results:
    llama, results = Llama(options.llama, options.work / "model.gguf", threads), {}
    expert_bytes = ExpertLayout(ExpertSpec(SHAPE.hidden, SHAPE.intermediate, Mxfp4())).nbytes
    static = Placement(cpu_layers=LAYERS - LAYERS * SLOTS // SHAPE.experts)
    caches = [Placement(LAYERS, math.ceil(LAYERS * SLOTS * expert_bytes / 2**20), each) for each in options.cpu_shares]

    def keep(title: str, setting: str, seconds: float) -> None:
        results.setdefault(title, {})[setting] = seconds
        show(title, {f"llama.cpp ({setting})": seconds})

    for rate in HIT_RATES:
        llama_peer.set_routing(llama.model, traces[rate, 1])
        # Whole layers decode at one speed whatever the routing, so they are measured once.
        for setting in [static, *caches] if rate == UNIFORM else caches:
            prompts = PROMPTS if rate == UNIFORM and not setting.cpu_share else ()
            for tokens, seconds in llama.bench(setting, prompts, True).items():
                rates = HIT_RATES if setting is static else [rate]
                for title in [prompt_title(tokens)] if tokens else [decode_title(each, 1) for each in rates]:
                    keep(title, str(setting), seconds)
        if rate == UNIFORM:
            for tokens, seconds in llama.bench(static, PROMPTS[:3], False, "-nopo", "1").items():
                keep(prompt_title(tokens), "whole layers, the others on the CPU", seconds)
            for setting in (static, caches[0]):
                keep(decode_title(rate, 8), str(setting), 1 / llama.decode_rate(setting, 8))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description="The bundled engine against llama.cpp, at full depth.")
    parser.add_argument("--work", type=lambda text: Path(text).resolve(), required=True, help="takes 19 GB")
    parser.add_argument("--llama", type=Path, help="the folder of llama-bench and llama-batched-bench")
    parser.add_argument("--arms", nargs="+", default=["direct", "staged", "avx2"])
    parser.add_argument("--cpu-shares", nargs="+", type=float, default=[0, 0.5], help="to try with llama.cpp's cache")
    parser.add_argument("serve", nargs="*", help="more arguments for lsgctl serve")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    workers = placement.plan(max(1, placement.plan().threads - 2))
    ram = RamMeter(workers).rate() / 1e9
    print(f"{torch.cuda.get_device_name()}, {cpu_name()}, RAM {ram:.0f} GB/s, SGLang {version('sglang')}", flush=True)
    traces = {(rate, clients): trace(rate, clients) for clients in (1, 8) for rate in HIT_RATES}
    ours = run_ours(options, traces)
    for title, settings in (run_llama(options, traces, workers.threads) if options.llama else {}).items():
        best = min(settings.values())
        ratios = {arm: best / own if title.startswith("decode") else own / best for arm, own in ours[title].items()}
        print(f"{title}, ours over llama.cpp's best:", *(f"{arm} {ratio:.2f}" for arm, ratio in ratios.items()))


if __name__ == "__main__":
    main()
