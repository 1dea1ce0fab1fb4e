"""Where the time of a server's decoded token goes: by the pool's counters, and by SGLang's profiler of the GPU."""

from __future__ import annotations

import gzip
import json
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.harness.replay import prompt
from benchmarks.harness.servers import UNTIL_STATUS_IS_WRITTEN, Served
from benchmarks.pool.timeline import Kernel

_COUNTED_TOKENS, _PROFILED_TOKENS, _KERNELS_SHOWN = 192, 24, 24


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
    time.sleep(UNTIL_STATUS_IS_WRITTEN)
    before = server.pool_counters()
    server.generate(_COUNTED_TOKENS, input_ids=prompt(1))
    time.sleep(UNTIL_STATUS_IS_WRITTEN)
    each = {name: (count - before[name]) / _COUNTED_TOKENS for name, count in server.pool_counters().items()}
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
