"""The bundled engine under `lsgctl serve` against llama.cpp, on one GGUF file and with the same VRAM in all.

    python -m benchmarks.peers.gguf_race --work /dev/shm/race --llama FOLDER [-- --set KEY=VALUE ...]

The file has Qwen3-30B-A3B's shape and random weights. The engine gets slots for a quarter of the experts.
llama.cpp gets all the VRAM that the server took at its peak, and spends on experts whatever it does not need for the
same context. Both get the same routing and threads. The engine's times are whole HTTP requests with sampling, and
llama.cpp's have neither.

For decode, llama.cpp keeps no room for long prompts. With `--prompts` and no lengths, neither does the engine.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Sequence
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path

import torch
from lsg_engine import placement

from benchmarks.harness import routing, token_profile
from benchmarks.harness.replay import NEW_TOKENS, Replay
from benchmarks.harness.rig import RamMeter, cpu_name, threads_beside_gpu
from benchmarks.harness.servers import serving
from benchmarks.harness.vram import VramPeak
from benchmarks.models import random_gguf
from benchmarks.models.random_model import HEAD_SIZE, KV_HEADS
from benchmarks.peers.llama_peer import Llama, Placement
from benchmarks.peers.llama_race.course import LAYERS, SLOTS, UNIFORM, prompt_title, synthetic

RECIPE = """schema: 1
description: Random weights shaped like Qwen3-30B-A3B
engine: hybrid@{release}
model: {{path: {model}}}
hardware: auto
workload: {{purpose: benchmark}}
env: {{LK_POOL_SLOTS: {slots}, LK_POWER_SAVING: 1, LSG_PREFILL_BUFFER_MB: {buffer}}}
args: {{skip-tokenizer-init: true, sleep-on-idle: true, disable-radix-cache: true, chunked-prefill-size: {chunk},
  max-total-tokens: {context}, context-length: {context}, max-running-requests: 1}}
"""
PROMPTS, HIT_RATE, CONTEXT = (32, 128, 256, 512, 1023, 2048, 4096), 0.7, 4352
DECODE = f"decode at {HIT_RATE:.0%}"
GIB = 2**30
FOR_PROMPTS, FOR_DECODE = {"chunk": 4096, "buffer": 512}, {"chunk": 256, "buffer": 48}

Results = dict[str, dict[str, float]]
"""Seconds, by measurement and then by arm."""


def show(title: str, seconds: dict[str, float]) -> None:
    def cell(each: float) -> str:
        return f"{1 / each:.1f} tok/s" if title == DECODE else f"{each * 1e3:.0f} ms"

    print(title, *(f"{arm} {cell(each)}" for arm, each in seconds.items()), sep=" | ", flush=True)


def run_ours(options: argparse.Namespace, model: Path, traces: dict[float, routing.Trace]) -> tuple[Results, int]:
    """The times, and the server's peak of VRAM."""
    replay, recipe = Replay(options.work), options.work / "race.yaml"
    replay.follow("uniform", trace=traces[UNIFORM])
    sizes = FOR_PROMPTS if options.prompts else FOR_DECODE
    recipe.write_text(RECIPE.format(release=version("sglang"), model=model, slots=SLOTS, context=CONTEXT, **sizes))
    began = time.monotonic()
    with VramPeak() as vram, serving({"ours": [str(recipe), *options.serve]}) as arms:
        if not arms:
            raise SystemExit("the server did not start")
        ram = arms["ours"].peak_bytes()
        print(f"ready in {time.monotonic() - began:.0f} s, with at most {ram / GIB:.2f} GiB of RAM", flush=True)
        prompts = replay.first_token_seconds(arms, "uniform", options.prompts)
        results = {prompt_title(tokens): seconds for tokens, seconds in prompts.items()}
        results[DECODE] = {"ours": 1 / replay.decode_rates(arms, "decode", traces[HIT_RATE])["ours"]}
        peak = vram.nbytes
        if options.profile:
            token_profile.show(arms["ours"])
    for title, seconds in results.items():
        show(title, seconds)
    print(f"VRAM at the peak: {peak / GIB:.2f} GiB", flush=True)
    return results, peak


def vram_without_experts(llama: Llama, prompt: int) -> int:
    """What llama.cpp takes for such a prompt and for the rest of the context."""
    layers = len(random_gguf.expert_bytes(llama.model))
    with VramPeak() as taken:
        llama.bench(Placement(layers), [prompt] if prompt else [], 0 if prompt else 16, rounds=1)
    return taken.nbytes + (CONTEXT - prompt) * layers * 2 * KV_HEADS * HEAD_SIZE * torch.float16.itemsize


def placements(llama: Llama, spare_vram: int, shares: Sequence[float]) -> list[Placement]:
    """The ways to spend the spare VRAM on experts."""
    layers, room = random_gguf.expert_bytes(llama.model), max(0, spare_vram)
    print(f"llama.cpp has {room / GIB:.2f} GiB for experts, of {sum(layers) / GIB:.2f}", flush=True)
    on_gpu = sum(total <= room for total in accumulate(reversed(layers)))
    caches = [Placement(len(layers), room >> 20, share) for share in shares if room]
    return [Placement(len(layers) - on_gpu), *caches]


def run_llama(options: argparse.Namespace, llama: Llama, vram: int, traces: dict[float, routing.Trace]) -> Results:
    results: Results = {}

    def keep(setting: str, found: dict[int, float]) -> None:
        for tokens, seconds in found.items():
            results.setdefault(title := prompt_title(tokens) if tokens else DECODE, {})[setting] = seconds
            show(title, {f"llama.cpp ({setting})": seconds})

    if options.prompts:
        random_gguf.set_routing(llama.model, traces[UNIFORM])
        for_prompts = placements(
            llama, vram - vram_without_experts(llama, max(options.prompts)), options.cpu_shares[:1]
        )
        for each in for_prompts:
            keep(str(each), llama.bench(each, options.prompts, 0))
        keep("whole layers, the others on the CPU", llama.bench(for_prompts[0], options.prompts[:2], 0, "-nopo", "1"))
    random_gguf.set_routing(llama.model, traces[HIT_RATE])
    for each in placements(llama, vram - vram_without_experts(llama, 0), options.cpu_shares):
        keep(str(each), llama.bench(each, [], NEW_TOKENS[1]))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=lambda text: Path(text).resolve(), required=True, help="a folder for 19 GB")
    parser.add_argument("--llama", type=Path, help="the folder of llama-bench")
    parser.add_argument("--quants", nargs="+", choices=random_gguf.MIXES, default=["Q4_K_M", "Q2_K"])
    parser.add_argument("--layers", type=int, default=LAYERS)
    parser.add_argument("--prompts", nargs="*", type=int, default=PROMPTS, help="their lengths, the shortest first")
    parser.add_argument("--cpu-shares", nargs="+", type=float, default=[0, 0.25, 0.5], help="for llama.cpp's cache")
    parser.add_argument("--profile", action="store_true", help="shows where the time of the engine's token goes")
    parser.add_argument("serve", nargs="*", help="more arguments for lsgctl serve")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    workers = placement.plan(threads_beside_gpu())
    card = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"{card}, {cpu_name()}, RAM {RamMeter(workers).rate() / 1e9:.0f} GB/s, SGLang {version('sglang')}")
    traces = {rate: synthetic(rate, steps, options.layers) for rate, steps in ((UNIFORM, 4096), (HIT_RATE, 1024))}
    for quant in options.quants:
        random_gguf.write(model := options.work / f"{quant}.gguf", options.layers, random_gguf.MIXES[quant])
        print(f"\n{quant}: {model.stat().st_size / GIB:.2f} GiB", flush=True)
        ours, vram = run_ours(options, model, traces)
        peer = run_llama(options, Llama(options.llama, model, workers.threads), vram, traces) if options.llama else {}
        for title, settings in peer.items():
            print(f"{title}: {min(settings.values()) / ours[title]['ours']:.2f} times as fast as llama.cpp's best")
        model.unlink()


if __name__ == "__main__":
    main()
