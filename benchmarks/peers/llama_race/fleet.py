"""The race's servers. All start at once, and are frozen between their turns.

A server that only sleeps still wakes a thousand times a second, on a core that the timed arm needs.
"""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import replay_plugin
from benchmarks.harness.progress import say
from benchmarks.harness.replay import Replay
from benchmarks.harness.servers import Served
from benchmarks.models import random_model
from benchmarks.peers.llama_race import race_plugin
from benchmarks.peers.llama_race.course import LEG, PROMPTS, VERIFIED_ROWS, Courses, Model

DENSE = ("q8_0", "int4")
"""The arms with quantised dense layers, by their formats."""
_OWN_RAM = 4 * 2**30  # About what a server's processes take, without the experts.
_SECONDS_FOR_AN_ANSWER = 60
_UNTIL_GPU_IS_IDLE = 0.15  # When SGLang answers, it has begun a further step, whose kernels wait for the host.
_ENV = {"LK_POWER_SAVING": 1, "LSG_QUANTIZE": "mxfp4", "LSG_LOOK_AHEAD": 0}
_ARGS = {
    **dict.fromkeys(("skip-tokenizer-init", "sleep-on-idle", "disable-radix-cache"), True),
    "load-format": "dummy",
    "mem-fraction-static": 0.95,  # SGLang counts what the other servers take meanwhile as its own.
    "max-running-requests": 1,
    "cuda-graph-bs-decode": [1],
}
_NO_PROMPTS = {"cuda-graph-backend-prefill": "disabled"}  # These graphs would take VRAM, and time at the start.


class Arm(NamedTuple):
    model: Model
    longest_prompt: int
    env: Mapping[str, Any] = {}
    args: Mapping[str, Any] = _NO_PROMPTS

    @property
    def ram(self) -> float:
        return self.model.bytes_of(self.model.experts) + _OWN_RAM


def arms(courses: Courses, context: int, desktop_threads: int) -> dict[str, Arm]:
    wide, narrow, context = courses.wide, courses.narrow, max(context, *PROMPTS)
    accepting, ahead = {"SGLANG_SIMULATE_ACC_LEN": VERIFIED_ROWS}, {"LSG_LOOK_AHEAD": 1}
    all_in_vram = {"LK_POOL_SLOTS": narrow.experts}
    drafting = _NO_PROMPTS | {
        "speculative-algorithm": "NGRAM",
        "speculative-num-draft-tokens": VERIFIED_ROWS,
        "speculative-ngram-max-bfs-breadth": 1,
    }
    return {
        "plain": Arm(wide, max(PROMPTS), args={"max-running-requests": 8, "cuda-graph-bs-decode": [1, 8]}),
        "staged": Arm(wide, LEG, {"LK_POOL_NO_STAGE": 0}),
        "desktop": Arm(wide, max(PROMPTS), {"LSG_CPU_ISA": "avx2", "LK_THREADS": desktop_threads}, {}),
        "verify": Arm(wide, LEG, accepting, drafting),
        "resident": Arm(narrow, context, all_in_vram),
        "graphs": Arm(narrow, max(PROMPTS), all_in_vram, {}),
        **{name: Arm(narrow, LEG, all_in_vram | {"LSG_QUANTIZE_DENSE": name}) for name in DENSE},
        "real-plain": Arm(narrow, context),
        "real-ahead": Arm(narrow, context, ahead),
        "real-verify": Arm(narrow, LEG, accepting | ahead, drafting),
    }


class Fleet:
    """`servers` has those that are up. `more` are further arguments for `lsgctl serve`."""

    def __init__(self, work: Path, courses: Courses, more: Sequence[str]) -> None:
        self._work, self._more = work, more
        self.servers: dict[str, Served] = {}
        # A server of the narrow model must never see the other's ids, not even for a health check.
        self.replays = {model: Replay(work, f"control-{model.experts}") for model in (courses.wide, courses.narrow)}
        for model, replay in self.replays.items():
            replay.follow(f"start-{model.experts}", trace=courses.resident.recording)
        replay_plugin.install(work / "plugin", race_plugin.__name__)

    def start(self, name: str, arm: Arm) -> None:
        (folder := self._work / f"model-{name}").mkdir(exist_ok=True)
        (folder / "config.json").write_text(json.dumps(random_model.config(arm.model.layers, arm.model.experts)))
        context = arm.longest_prompt + 2 * LEG
        recipe = {
            "schema": 1,
            "description": "Random weights shaped like Qwen3-30B-A3B",
            "engine": f"hybrid@{version('sglang')}",
            "model": {"path": str(folder)},
            "hardware": "auto",
            "workload": {"purpose": "benchmark"},
            "env": _ENV | {"LK_POOL_SLOTS": arm.model.slots} | arm.env,
            "args": _ARGS | {"context-length": context, "max-total-tokens": context} | arm.args,
        }
        (path := self._work / f"race-{name}.yaml").write_text(json.dumps(recipe, indent=2))
        prefix = self.replays[arm.model].prefix
        self.servers[name] = Served([str(path), *self._more], prefix, timeout=_SECONDS_FOR_AN_ANSWER)

    def wait(self, for_first: float, for_others: float) -> None:
        """Gives up on a server that is not ready within `for_others` seconds of the one before."""
        deadline, starting = time.monotonic() + for_first, dict(self.servers)
        while starting and time.monotonic() < deadline:
            for name, server in list(starting.items()):
                if server.wait(timeout=0.05):
                    say(f"{name} is ready")
                    deadline = time.monotonic() + for_others
                    del starting[name]
                elif server.process.poll() is not None:
                    say(f"{name} FAILED to start")
                    del starting[name], self.servers[name]
        if starting:
            say(f"FAILED, since they are still not ready: {', '.join(starting)}")
            self.stop(starting)
        self._freeze(self.servers)

    @contextmanager
    def awake(self, *names: str) -> Iterator[None]:
        for _, server in self.up(names):
            server.thaw()
        try:
            yield
        finally:
            self._freeze(names)

    def _freeze(self, names: Iterable[str]) -> None:
        time.sleep(_UNTIL_GPU_IS_IDLE)
        for _, server in self.up(names):
            server.freeze()

    def up(self, names: Iterable[str]) -> Iterator[tuple[str, Served]]:
        return ((name, self.servers[name]) for name in names if name in self.servers)

    def stop(self, names: Collection[str]) -> None:
        ending = [self.servers.pop(name) for name in list(names) if name in self.servers]
        for server in ending:
            server.thaw()
            server.process.terminate()
        for server in ending:
            server.process.communicate()
