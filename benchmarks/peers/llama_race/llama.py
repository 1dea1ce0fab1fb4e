"""Times llama.cpp. Each of its settings needs a process that loads the file anew, so a process runs all its courses."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.harness import routing
from benchmarks.harness.progress import say, surviving
from benchmarks.harness.replay import NEW_TOKENS, ROUNDS
from benchmarks.models import random_gguf
from benchmarks.peers.llama_peer import Llama, Placement
from benchmarks.peers.llama_race.board import DESKTOP_PEER, PEER, Board
from benchmarks.peers.llama_race.course import (
    LEG,
    PROMPTS,
    ROUND,
    UNIFORM,
    Course,
    Courses,
    Model,
    clients_title,
    prompt_title,
)

_SHORT_ROUND = NEW_TOKENS[8]  # Whole layers decode at one speed whatever the routing, so few tokens serve every course.


class Peer:
    def __init__(self, llama: Llama, courses: Courses, board: Board, shares: Sequence[float]) -> None:
        """`llama.model` is the folder for the files."""
        self._llama, self._courses, self._board, self._shares = llama, courses, board, shares
        self._written: set[Model] = set()

    def write(self, model: Model) -> Path:
        path = self._llama.model / f"model-{model.experts}.gguf"
        if model not in self._written:
            random_gguf.write(path, model.layers, random_gguf.MIXES["MXFP4"], model.experts)
            self._written.add(model)
            say(f"{path.name} is written")
        return path

    def choose_threads(self, counts: Iterable[int]) -> None:
        """llama.cpp has no scheduler that needs a core, and more threads are not always faster."""
        llama, setting = self._following(self._llama, self._courses.narrow, self._courses.resident.recording.ids)
        others = sorted({*counts} - {llama.threads, 0})
        tests = llama.samples(setting, [], [ROUND // 2], *(word for each in others for word in ("-t", str(each))))
        rates = {threads: 1 / median(rounds) for threads, rounds in zip([llama.threads, *others], tests, strict=True)}
        self._llama = self._llama._replace(threads=max(rates, key=rates.__getitem__))
        tried = ", ".join(f"{rate:.1f} tok/s on {threads}" for threads, rate in rates.items())
        self._board.find(f"llama.cpp gets {self._llama.threads} threads, since whole layers decode at {tried}")

    def decode(self, courses: Sequence[Course], *ours: str, with_prompts: bool = False) -> None:
        """`with_prompts` adds the shortest prompt, for which the cache or the CPU may be llama.cpp's best."""
        for setting in self._settings(courses[0].model):
            self._decode(self._llama, PEER, setting, courses, ours, with_prompts)

    def decode_on_desktop(self, threads: int, libraries: Path | None) -> None:
        courses, llama = self._courses.synthetic, self._llama._replace(threads=threads, libraries=libraries)
        if _has_avx512(libraries or llama.programs):
            self._board.find(f"llama.cpp is NOT held to AVX2, only to {threads} threads: its library uses AVX-512")
        for setting in self._settings(self._courses.wide):
            known = [self._board.seconds[each.title].get(f"{PEER}{setting})") for each in courses]
            if setting.cache_mib and not setting.cpu_share and all(known):  # The CPU computes nothing.
                for course, seconds in zip(courses, known, strict=True):
                    self._board.keep(course.title, f"{DESKTOP_PEER}{setting})", [seconds])
                    self._board.against_peer(course.title, ["desktop"], DESKTOP_PEER)
            else:
                self._decode(llama, DESKTOP_PEER, setting, courses, ["desktop"])

    def decode_after_context(self, *ours: str) -> None:
        """A context adds the same attention to every setting, so only the best one on real routing runs again."""
        best = self._board.best(self._courses.real.title)
        for setting in self._settings(self._courses.narrow):
            if best in (None, f"{PEER}{setting})"):
                self._decode(self._llama, PEER, setting, [self._courses.long], ours)

    def prompts(self, *ours: str) -> None:
        """A longer prompt does not fill the cache, so whole layers are the best use of the VRAM."""
        llama, setting = self._following(self._llama, self._courses.wide, self._courses.prompts)
        for tokens, rounds in zip(PROMPTS, llama.samples(setting, PROMPTS, []), strict=True):
            self._board.keep(prompt_title(tokens), f"{PEER}{setting})", rounds)
            self._board.against_peer(prompt_title(tokens), ours)

    def clients(self, ours: str) -> None:
        llama, _ = self._following(self._llama, self._courses.wide, self._courses.prompts)
        for setting in self._settings(self._courses.wide):
            with surviving(name := f"{PEER}{setting})"):
                self._board.keep(clients_title(UNIFORM), name, [1 / llama.decode_rate(setting, 8)])
                self._board.against_peer(clients_title(UNIFORM), [ours])

    def _settings(self, model: Model) -> list[Placement]:
        cache_mib = math.ceil(model.bytes_of(model.slots) / 2**20)
        return [*(Placement(model.layers, cache_mib, share) for share in self._shares), _whole_layers(model)]

    def _following(self, llama: Llama, model: Model, trace: routing.Trace) -> tuple[Llama, Placement]:
        random_gguf.set_routing(path := self.write(model), trace)
        return llama._replace(model=path), _whole_layers(model)

    def _decode(
        self,
        llama: Llama,
        peer: str,
        setting: Placement,
        courses: Sequence[Course],
        ours: Sequence[str],
        with_prompts: bool = False,
    ) -> None:
        has_cache, context = bool(setting.cache_mib), courses[0].context
        prompts = PROMPTS[:1] if with_prompts else ()
        more = ["-d", str(context)] * (context > 1) + ["-nopo", "1"] * (bool(prompts) and not has_cache)
        legs = [course for course in courses for _ in range(course.legs)]
        with surviving(name := f"{peer}{setting})"):
            before = self._courses.prompts[: sum(prompts) * (ROUNDS + 1)] if prompts else None
            llama, _ = self._following(llama, courses[0].model, as_fed(courses, before))
            tests = llama.samples(setting, prompts, [ROUND] * len(legs) if has_cache else [_SHORT_ROUND], *more)
            for tokens, rounds in zip(prompts, tests, strict=False):
                self._board.keep(
                    prompt_title(tokens), name if has_cache else f"{peer}the CPU computes the rest)", rounds
                )
            decoded = tests[len(prompts) :]
            for course in courses:
                own = [each for leg, each in zip(legs, decoded, strict=True) if leg is course] if has_cache else decoded
                self._board.keep(course.title, name, [seconds for each in own for seconds in each])
                self._board.against_peer(course.title, ours, peer)


def as_fed(courses: Sequence[Course], prompts: routing.Trace | None) -> routing.Trace:
    """The routing of each token that llama-bench draws: for its prompts or its context, and then for its rounds.

    It draws one more token after each round, which it never decodes.
    """
    first, parts = courses[0], [] if prompts is None else [prompts]
    if first.context > 1:
        parts.append(first.recording.ids.take(range(-first.context, 0), axis=0, mode="wrap"))
    for course in courses:
        rounds = np.arange(course.legs * LEG).reshape(-1, ROUND)
        parts.append(course.recording.ids[np.pad(rounds, ((0, 0), (0, 1))).ravel()])
    return np.concatenate(parts)


def _whole_layers(model: Model) -> Placement:
    return Placement(cpu_layers=model.layers - math.ceil(model.layers * model.slots / model.experts))


def _has_avx512(folder: Path) -> bool:
    return bool(ctypes.CDLL(str(folder / "libggml-cpu.so")).ggml_cpu_has_avx512())
