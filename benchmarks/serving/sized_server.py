"""What `lsgctl new` and `lsgctl fit` say of a server's memory, against what it takes.

    python -m benchmarks.serving.sized_server --work DIR [--quantize fp8] [--context N] [-- --set args.FLAG=VALUE ...]

The model has Qwen3-30B-A3B's shape and dummy weights. This process takes all of the GPU's memory but --vram, so the
server finds a smaller card: SGLang's memory fraction is a share of what is free when it starts. The server then gets a
prompt that fills its context. Without a GPU it runs on the CPU, and only the RAM is compared.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch

from benchmarks.harness.servers import Served
from benchmarks.models import random_model
from lsgctl.serve.records.status import read_reports

GIB = 2**30
NEW_TOKENS = 32
REPORT_SECONDS = 12  # Kept back from --seconds, to report and to stop the server.
MEMORY_LINES = re.compile(r"avail.?mem|mem usage|KV Cache|max_total_num_tokens|LK_POOL_SLOTS=auto|out of memory", re.I)


class Meter:
    """Watches the free VRAM and RAM from a thread. Their fall is the server's use."""

    def __init__(self, vram_gib: float) -> None:
        self.has_gpu = torch.cuda.is_available()
        if self.has_gpu:
            torch.zeros(1, device="cuda")  # Makes this process's CUDA context before the free VRAM is read.
            self._ballast = torch.empty(
                max(0, self.free_vram() - int(vram_gib * GIB)), dtype=torch.uint8, device="cuda"
            )
        self.vram = self.least_vram = self.free_vram()
        self.ram = self.least_ram = psutil.virtual_memory().available
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def stop(self) -> None:
        """A thread that is inside a CUDA call when Python exits aborts the process."""
        self._stopped.set()
        self._watcher.join()

    def free_vram(self) -> int:
        return torch.cuda.mem_get_info()[0] if self.has_gpu else 0

    def mark(self, stage: str) -> None:
        vram, ram = self.vram - self.free_vram(), self.ram - psutil.virtual_memory().available
        print(f"{age():5.0f} s  {stage}: VRAM {vram / GIB:.2f} GiB, RAM {ram / GIB:.2f} GiB", flush=True)

    def _watch(self) -> None:
        while not self._stopped.wait(0.02):
            self.least_vram = min(self.least_vram, self.free_vram())
            self.least_ram = min(self.least_ram, psutil.virtual_memory().available)


def age() -> float:
    return time.time() - psutil.Process().create_time()


def lsgctl(*arguments: str) -> str:
    return subprocess.run([sys.executable, "-m", "lsgctl", *arguments], stdout=subprocess.PIPE, text=True).stdout


def make_recipe(options: argparse.Namespace, meter: Meter, more_settings: Sequence[str] = ()) -> Path:
    model, recipe = options.work / "model", options.work / "recipe.yaml"
    model.mkdir(parents=True, exist_ok=True)
    (model / "config.json").write_text(json.dumps(random_model.config(options.layers)))
    settings = ["args.load-format=dummy", "args.skip-tokenizer-init=true", *more_settings]
    # The ballast is left out of this size already, so `new` must not count it again as another program's.
    settings += [f"hardware.vram_gb={meter.vram / GIB:.2f}", "hardware.used_vram_gb=0"] * meter.has_gpu
    settings += [f"env.LSG_QUANTIZE={options.quantize}"] * bool(options.quantize)
    context = ["--context", str(options.context)] if options.context else []
    if not (text := lsgctl("new", str(model), *context, *(f"--set={each}" for each in settings))):
        sys.exit("lsgctl new made no recipe")
    recipe.write_text(text)
    print(text, flush=True)
    return recipe


def exercise(server: Served, meter: Meter, context: int, done: threading.Event) -> None:
    if not server.wait():
        print("The server did not start.")
        return
    meter.mark("ready")
    prompt = torch.randint(1, random_model.VOCABULARY, (context - 2 * NEW_TOKENS,)).tolist()
    answer, seconds = server.generate(NEW_TOKENS, input_ids=prompt)
    counts = answer["meta_info"]
    meter.mark(f"{counts['prompt_tokens']} tokens in and {counts['completion_tokens']} out, in {seconds:.1f} s")
    if counts["completion_tokens"] == NEW_TOKENS:
        done.set()
    server.generate(NEW_TOKENS, input_ids=[prompt[start : start + 64] for start in range(1, 5)])
    meter.mark("four requests at once")


def show_processes(server: Served) -> float:
    """Prints each process's RAM. Returns their sum, in which a shared page counts once."""
    total = 0.0
    for process in [top := psutil.Process(server.process.pid), *top.children(recursive=True)]:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += memory.pss or memory.rss
            sizes = ", ".join(f"{name} {getattr(memory, name) / GIB:.2f}" for name in ("rss", "pss", "shared"))
            print(f"  {' '.join(process.cmdline()).rpartition('python')[2][:40].strip()}: {sizes} GiB")
    return total


def show_server(state: Path) -> None:
    for log in state.rglob("*.log"):
        lines = log.read_text(errors="replace").splitlines()
        print(*(f"  {line[:220]}" for line in lines if MEMORY_LINES.search(line) and len(line) < 2000), sep="\n")
        print(*(f"  ... {line[:220]}" for line in lines[-4:]), sep="\n")
    for report in read_reports(state):
        print("  engine:", json.dumps({key: report.get(key) for key in ("state", "auto_slots", "host_bytes", "pool")}))
    for lock in state.rglob("lock.yaml"):
        print("  lock file:", *re.findall(r"LK_POOL_SLOTS: \w+", lock.read_text()))


def compare(name: str, estimate: float | None, taken: float, allowed: float) -> None:
    if estimate and taken > 0:
        miss = estimate / (taken / GIB) - 1
        verdict = "within" if abs(miss) <= allowed else "OUTSIDE"
        print(f"{name}: {taken / GIB:.2f} GiB taken, {estimate:.2f} by fit: {miss:+.1%}, {verdict} {allowed:.0%}")


def report(server: Served, meter: Meter, fit: dict[str, Any], state: Path) -> None:
    in_processes = 0.0
    print("\nThe server:")
    try:
        show_server(state)
        in_processes = show_processes(server)
    except (OSError, psutil.Error):
        traceback.print_exc()
    print("\nfit:", json.dumps(fit), "\n")
    if meter.has_gpu:
        print(f"{torch.cuda.get_device_name()}, held to {meter.vram / GIB:.2f} GiB")
        print(f"VRAM unused at the peak: {meter.least_vram / GIB:.2f} GiB")
        compare("Peak VRAM", fit["peak_vram_gib"], meter.vram - meter.least_vram, 0.05)
    compare("RAM, by the fall in what is available", fit["ram_gib"], meter.ram - meter.least_ram, 0.1)
    compare("RAM, by the processes' shares", fit["ram_gib"], in_processes, 0.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--work", type=Path, required=True, help="a folder for the config, the recipe and the log")
    parser.add_argument("--vram", type=float, default=24, help="the GiB of VRAM that the server finds")
    parser.add_argument("--quantize", help="LSG_QUANTIZE. fp8 halves what is pinned; 4-bit experts all fit in 24 GiB")
    parser.add_argument("--context", type=int, help="default: what `lsgctl new` chooses")
    parser.add_argument("--layers", type=int, default=48)
    parser.add_argument("--seconds", type=float, default=195, help="report and end by then, even if unfinished")
    parser.add_argument("serve", nargs="*", help="more arguments for lsgctl serve, after --")
    options = parser.parse_args()
    state = options.work.resolve() / f"state-{os.getpid()}"
    os.environ["XDG_STATE_HOME"] = str(state)

    meter = Meter(options.vram)
    recipe = make_recipe(options, meter)
    fit = json.loads(lsgctl("fit", str(recipe), "--format", "json"))
    context = int(re.findall(r"context-length: (\d+)", recipe.read_text())[0])
    meter.mark("before the server")
    server, done = Served([str(recipe), *options.serve]), threading.Event()
    try:
        client = threading.Thread(target=exercise, args=(server, meter, context, done), daemon=True)
        client.start()
        client.join(max(0, options.seconds - REPORT_SECONDS - age()))
        meter.mark("out of time" if client.is_alive() else "at the end")
        report(server, meter, fit, state)
        print(f"The whole context of {context} tokens was {'served' if done.is_set() else 'NOT served'}.", flush=True)
    finally:
        meter.stop()
        server.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.process.wait(max(1, options.seconds - age()))
        server.process.kill()  # lsgctl's keeper process then ends the server.
    sys.exit(0 if done.is_set() else 1)


if __name__ == "__main__":
    main()
