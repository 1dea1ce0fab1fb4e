"""Granite on the CPU: the bundled engine against stock SGLang and, if its files are given, llama.cpp.

    python -m benchmarks.granite_cpu [--arms stock bf16 int4] [--perplexity] [--llama-bench PATH --gguf FILE...]

The arms are up together and take turns; medians are shown. Perplexity is over the Python language reference.
"""

from __future__ import annotations

import argparse
import json
import math
import subprocess
import time
from pathlib import Path
from pydoc_data.topics import topics
from statistics import fmean, median

from benchmarks.rig import cpu_name
from benchmarks.servers import Served, serving
from lsgctl.catalog import EngineRef
from lsgctl.catalog.releases import host_of

RECIPE = "granite-3.1-1b/cpu"
PROMPT = "Write a long story about a lighthouse keeper."
_PAGES, _PAGE_CHARACTERS = 12, 2400


def launch(arm: str, threads: int) -> list[str]:
    if arm == "stock":
        return [RECIPE, "--engine", str(host_of(EngineRef("hybrid"))), "--set", f"env.OMP_NUM_THREADS={threads}"]
    quantised = [] if arm == "bf16" else ["--set", f"env.LSG_QUANTIZE={arm}"]
    return [RECIPE, "--set", f"env.LK_THREADS={threads}", *quantised]


def perplexity(server: Served) -> str:
    scores = []
    for page in sorted(topics.values(), key=len, reverse=True)[:_PAGES]:
        text = " ".join(page.split())[:_PAGE_CHARACTERS]
        answer = server.generate(1, text=text, return_logprob=True, logprob_start_len=0)[0]
        scores += [entry[0] for entry in answer["meta_info"]["input_token_logprobs"][1:]]
    return f"{math.exp(-fmean(scores)):.2f} over {len(scores)} tokens"


def llama_rate(program: Path, gguf: Path, threads: int, tokens: int) -> float:
    command = [program, "-m", gguf, "-t", threads, "-p", 0, "-n", tokens, "-r", 1, "-o", "json"]
    return float(
        json.loads(subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout)[0]["avg_ts"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Granite on the CPU.")
    parser.add_argument("--arms", nargs="+", default=["stock", "bf16"], help="stock, bf16, or a format to quantise to")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--perplexity", action="store_true")
    parser.add_argument("--llama-bench", type=Path)
    parser.add_argument("--gguf", type=Path, nargs="+", default=[])
    parser.add_argument("serve", nargs="*", help="more arguments for lsgctl serve")
    options = parser.parse_args()
    rates: dict[str, list[float]] = {}
    with serving({arm: [*launch(arm, options.threads), *options.serve] for arm in options.arms}) as servers:
        for _ in range(options.rounds):
            for arm, server in servers.items():
                rates.setdefault(arm, []).append(server.decode_rate(options.tokens, text=PROMPT))
                time.sleep(0.3)  # Until its workers sleep.
            for gguf in options.gguf:
                rate = llama_rate(options.llama_bench, gguf, options.threads, options.tokens)
                rates.setdefault(f"llama.cpp {gguf.stem}", []).append(rate)
        peaks = {arm: server.peak_bytes() for arm, server in servers.items()}
        first = options.arms[0]
        print(f"{cpu_name()}, {options.threads} threads")
        for arm, each in rates.items():
            line = (
                f"{arm}: decode {median(each):.1f} tok/s ({min(each):.1f}-{max(each):.1f}) "
                f"= {median(each) / median(rates[first]):.2f}x {first}"
            )
            if arm in servers:
                line += f", peak memory {peaks[arm] / 2**30:.2f} GiB = {peaks[arm] / peaks[first]:.2f}x"
                line += f", perplexity {perplexity(servers[arm])}" if options.perplexity else ""
            print(line, flush=True)


if __name__ == "__main__":
    main()
