"""Where the time of a server's decoded token goes: by the pool's counters, and by SGLang's profiler of the GPU."""

from __future__ import annotations

import gzip
import json
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness.replay import prompt
from benchmarks.harness.servers import Served
from benchmarks.pool.timeline import Kernel

_UNTIL_STATUS_IS_WRITTEN = 1.1
_COUNTED_TOKENS, _PROFILED_TOKENS, _KERNELS_SHOWN = 192, 24, 24


def pool_counts(server: Served, run: Callable[[], object]) -> dict[str, float]:
    """By how much `run` raises each of the first rank's counters."""

    def counters() -> dict[str, float]:
        time.sleep(_UNTIL_STATUS_IS_WRITTEN)
        return dict(server.status()["ranks"][0]["pool"])

    before = counters()
    run()
    return {name: after - before[name] for name, after in counters().items()}


def kernels(server: Served, new_tokens: int) -> list[Kernel]:
    """All that the GPU runs for one answer. The profiler may leave the server slower."""
    with tempfile.TemporaryDirectory() as folder:
        server.post("/start_profile", output_dir=folder, activities=["GPU"], with_stack=False)
        server.generate(new_tokens, input_ids=prompt(1))
        server.post("/stop_profile")
        traces = [json.loads(gzip.decompress(path.read_bytes())) for path in Path(folder).glob("*.trace.json.gz")]
    events = (event for trace in traces for event in trace["traceEvents"] if event.get("cat") == "kernel")
    return [Kernel(event["name"], event["ts"], event["ts"] + event["dur"]) for event in events]


def show(server: Served) -> None:
    counts = pool_counts(server, lambda: server.generate(_COUNTED_TOKENS, input_ids=prompt(1)))
    each = {name: count / _COUNTED_TOKENS for name, count in counts.items()}
    print(
        f"a token: {each['hits']:.0f} hits and {each['misses']:.0f} misses; "
        f"{each['fetches']:.0f} fetches take the link {each['fetch_seconds'] * 1e3:.2f} ms, and "
        f"{each['cpu_experts']:.0f} experts take the CPU {each['cpu_seconds'] * 1e3:.2f} ms"
    )
    microseconds: Counter[str] = Counter()
    for name, start, end in kernels(server, _PROFILED_TOKENS):
        microseconds[re.sub(r"^void |\(anonymous namespace\)::|[<(].*", "", name)] += end - start
    for name, total in microseconds.most_common(_KERNELS_SHOWN):
        print(f"  {total / _PROFILED_TOKENS / 1e3:.2f} ms in {name}", flush=True)
