"""The arms that are SGLang servers. They start together, and take turns."""

from __future__ import annotations

import argparse
import os
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from lsg_engine.disk.budget import DISK, LayerSize, share_out

from benchmarks.harness import ballast, drive, routing
from benchmarks.harness.memory_limit import MIB, Limits, MemoryLimit, NoLimitError
from benchmarks.harness.progress import say, surviving
from benchmarks.harness.replay import UNTIL_WORKERS_SLEEP, Replay, prompt
from benchmarks.harness.servers import UNTIL_STATUS_IS_WRITTEN, Served, serving
from benchmarks.harness.vram import VramPeak
from benchmarks.models.random_model import SHAPE
from benchmarks.peers.disk_race.course import WARM_UP, Results, Round, prompt_trace
from benchmarks.peers.gguf_race import CONTEXT, FOR_PROMPTS, GIB, RECIPE
from benchmarks.peers.llama_race.course import SLOTS

IN_MEMORY, ON_DISK = ("before", "ram", "tight"), ("half", "paged")
_VARIANTS = """variants:
  before: {{}}
  ram: {{env: {{LSG_EXPERTS_DIR: {work}/experts/ram}}}}
  tight: {{env: {{LSG_EXPERTS_DIR: {work}/experts/tight, LSG_RAM_MB: {tight}}}}}
  half: {{env: {{LSG_EXPERTS_DIR: {work}/experts/half, LSG_RAM_MB: {half}}}}}
  paged:
    engine: sglang@{release}
    unset: [env.LK_POOL_SLOTS, env.LK_POWER_SAVING, env.LSG_PREFILL_BUFFER_MB]
    args: {{cuda-graph-backend-prefill: disabled, enable-paged-experts: true, paged-experts-num-resident: {slots},
      paged-experts-enable-disk: true, paged-experts-host-memory-gb: {paged_gib}}}
"""
_FULLNESS = 0.9
_ROOM_TO_GROW = 512 * MIB
_MOST_SECONDS_TO_LOAD = 120


class Taken(NamedTuple):
    """The bytes that a server with half of its experts on disk had, and that a peer may have too."""

    limit: int | None = None
    vram: int | None = None


def tight_ram_mb(layer_bytes: Sequence[int]) -> int:
    return int(sum(layer_bytes) * (1 / _FULLNESS - SLOTS / SHAPE.experts)) // MIB


def half_ram_mb(layer_bytes: Sequence[int]) -> int:
    """The least LSG_RAM_MB with which RAM and slots together hold half of each layer's experts."""
    layers = [LayerSize(SHAPE.experts, nbytes // SHAPE.experts) for nbytes in layer_bytes]
    rows = SHAPE.experts // 2 - SLOTS + DISK["least_copies"]

    def is_enough(mb: int) -> bool:
        shares = share_out(layers, mb * MIB)
        return shares is not None and shares.rows[0] >= rows

    return bisect_left(range(2 * sum(layer_bytes) // MIB), True, key=is_enough)


class Race:
    def __init__(self, options: argparse.Namespace, files: Sequence[Path], limits: Limits, results: Results) -> None:
        self._options, self._files, self._results = options, files, results
        self._replay = Replay(options.work)
        self._servers: dict[str, Served] = {}
        self._limits: dict[str, MemoryLimit] = {}
        try:
            self._limits = {arm: limits.new() for arm in options.arms if arm in ON_DISK}
        except NoLimitError as error:
            say(f"ballast will be the memory limit, since: {error}")

    def run(self, model: Path, layer_bytes: Sequence[int], traces: dict[str, routing.Trace]) -> Taken:
        options, recipe = self._options, self._write_recipe(model, layer_bytes)
        launches = {
            arm: [f"{recipe}:{arm}", "--no-check", *options.serve] for arm in options.arms if arm in IN_MEMORY + ON_DISK
        }
        prefixes = {arm: limit.prefix for arm, limit in self._limits.items()}
        if old := options.before:
            prefixes["before"] = ["env", "-C", str(old), f"PYTHONPATH={old}:{old}/engine:{os.environ['PYTHONPATH']}"]
        self._replay.follow("prompts", trace=prompt_trace(options.layers, CONTEXT))
        with VramPeak() as vram, serving(launches, together=True, prefixes=prefixes) as started, ExitStack() as held:
            say(f"started: {', '.join(started)}; did not start: {', '.join(launches.keys() - started) or 'none'}")
            if not started:
                return Taken()
            self._servers, of_all_at_rest = dict(started), vram.nbytes
            self._each(self._wait_until_loaded)
            drive.evict(self._files)
            self._results.drive_rate = drive.direct_rate(self._files)
            say(f"the drive reads {self._results.drive_rate / 1e9:.2f} GB/s with O_DIRECT")
            self._each(lambda arm: self._prompt(arm, options.prompt or 1), ON_DISK)
            limit = self._tighten_limits(held)
            for title, trace in traces.items():
                self._race_decode(title, trace)
            if options.prompt:
                self._each(self._race_prompts, ON_DISK)
            for arm, own in self._limits.items():
                say(f"{arm}: holds {own.held_bytes // MIB} MiB; with the start, which had no limit, {own}")
            # The servers are alike at rest. All that they grew by afterwards is put down to one of them.
            of_one = of_all_at_rest // len(started) + vram.nbytes - of_all_at_rest
        say(f"VRAM of one server: {of_one // MIB} MiB")
        return Taken(limit, of_one)

    def _write_recipe(self, model: Path, layer_bytes: Sequence[int]) -> Path:
        work, half, tight = self._options.work, half_ram_mb(layer_bytes), tight_ram_mb(layer_bytes)
        say(f"experts: {sum(layer_bytes) // MIB} MiB. LSG_RAM_MB: {tight} for tight, {half} for half")
        fields = {"release": version("sglang"), "model": model, "slots": SLOTS, "context": CONTEXT, "work": work}
        sizes = {"tight": tight, "half": half, "paged_gib": half * MIB / GIB}
        (work / "race.yaml").write_text((RECIPE + _VARIANTS).format(**fields, **sizes, **FOR_PROMPTS))
        return work / "race.yaml"

    def _each(self, run: Callable[[str], object], among: Sequence[str] = IN_MEMORY + ON_DISK) -> None:
        """Runs it for one arm after another. An arm that fails is left out from then on."""
        for arm in [arm for arm in self._servers if arm in among]:
            is_well = False
            with surviving(arm):
                run(arm)
                is_well = True
            if not is_well:
                self._servers.pop(arm).process.terminate()

    def _report(self, arm: str) -> dict[str, Any]:
        """Stock SGLang makes no report."""
        return next(iter(self._servers[arm].status()["ranks"]), {})

    def _wait_until_loaded(self, arm: str) -> None:
        deadline = time.monotonic() + _MOST_SECONDS_TO_LOAD
        while (disk := self._report(arm).get("disk")) and disk["loading"]:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{disk['loading']} experts have still not loaded")
        in_ram = f"{disk['ram_bytes'] // MIB} of {disk['expert_bytes'] // MIB} MiB in RAM" if disk else "no disk report"
        say(f"{arm}: loaded; {in_ram}; read {drive.bytes_read(self._servers[arm].process.pid) / 1e9:.1f} GB so far")

    def _tighten_limits(self, held: ExitStack) -> int | None:
        """Gives the arms on disk one limit, a little above what the largest of them holds."""
        drive.evict(self._files)
        say(f"the page cache holds {drive.cached_bytes(self._files) // MIB} MiB of the model")
        holders = {arm: self._limits.get(arm, server) for arm, server in self._servers.items() if arm in ON_DISK}
        if not (sizes := {arm: each.held_bytes for arm, each in holders.items()}):
            return None
        limit = self._options.limit_mb * MIB if self._options.limit_mb else max(sizes.values()) + _ROOM_TO_GROW
        say(f"memory limit: {limit // MIB} MiB; " + ", ".join(f"{arm} holds {sizes[arm] // MIB}" for arm in sizes))
        if not self._limits:
            room = sum(limit - each for each in sizes.values())
            held.enter_context(ballast.only_available(room + ballast.mapped_file_bytes()))
        self._each(lambda arm: self._limits[arm].set(limit), list(self._limits))
        return limit

    def _timed(self, arm: str, tokens: int, seconds_of: Callable[[Served], float]) -> Round:
        server = self._servers[arm]
        before = drive.bytes_read(server.process.pid)
        done = Round(tokens, seconds_of(server), drive.bytes_read(server.process.pid) - before)
        time.sleep(UNTIL_WORKERS_SLEEP)
        return done

    def _prompt(self, arm: str, tokens: int) -> Round:
        self._replay.follow("prompts")
        return self._timed(arm, tokens, lambda server: server.generate(1, input_ids=prompt(tokens))[1])

    def _race_prompts(self, arm: str) -> None:
        tokens = self._options.prompt
        rounds = [self._prompt(arm, tokens) for _ in range(self._options.slow_rounds)]
        self._results.keep(f"prompt of {tokens}", arm, rounds)

    def _race_decode(self, title: str, trace: routing.Trace) -> None:
        tokens, rounds = self._options.tokens, {arm: [] for arm in self._servers}

        def one_round(turn: int, arm: str) -> None:
            self._replay.follow(name, WARM_UP + turn * tokens - 1)  # The prompt's one token takes a step.
            seconds_of = lambda server: tokens / server.decode_rate(tokens, input_ids=prompt(1))  # noqa: E731
            rounds[arm].append(self._timed(arm, tokens, seconds_of))

        def show(arm: str) -> None:
            self._results.keep(title, arm, rounds[arm], *_hit_shares(before.get(arm), after.get(arm)))

        name = title.replace(" ", "-")  # A server keeps a trace by its name.
        self._replay.follow(name, trace=trace)
        self._each(lambda arm: self._servers[arm].generate(WARM_UP - 1, input_ids=prompt(1)))
        before = self._hits()
        for arms, turns in (IN_MEMORY, self._options.rounds), (ON_DISK, self._options.slow_rounds):
            for turn in range(turns):
                self._each(partial(one_round, turn), arms)
        after = self._hits()
        self._each(show)

    def _hits(self) -> dict[str, dict[str, int]]:
        """For each arm of the bundled engine, how many chosen experts each tier has had."""

        def read(arm: str) -> None:
            with surviving(f"the report of {arm}"):
                if pool := (report := self._report(arm)).get("pool"):
                    disk = report.get("disk") or {"ram_hits": pool["misses"], "disk_hits": 0}
                    hits[arm] = {"slots": pool["hits"], "RAM": disk["ram_hits"], "disk": disk["disk_hits"]}

        hits: dict[str, dict[str, int]] = {}
        time.sleep(UNTIL_STATUS_IS_WRITTEN)
        with ThreadPoolExecutor() as threads:
            threads.map(read, self._servers)
        return hits


def _hit_shares(before: dict[str, int] | None, after: dict[str, int] | None) -> list[str]:
    counts = {tier: after[tier] - before[tier] for tier in after} if before and after else {}
    total = sum(counts.values())
    return ["hits: " + ", ".join(f"{tier} {count / total:.1%}" for tier, count in counts.items())] if total else []
