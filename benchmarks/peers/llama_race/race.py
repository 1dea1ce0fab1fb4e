"""The parts of the race, and their order."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version

import torch
from lsg_engine import placement
from lsg_engine.topology import available_memory

from benchmarks.harness.progress import say, surviving
from benchmarks.harness.rig import RamMeter, cpu_name, link_rate, threads_beside_gpu
from benchmarks.peers.llama_peer import Llama
from benchmarks.peers.llama_race.board import Board
from benchmarks.peers.llama_race.course import DESKTOP_THREADS, Course, Courses
from benchmarks.peers.llama_race.fleet import DENSE, Arm, Fleet, arms
from benchmarks.peers.llama_race.llama import Peer
from benchmarks.peers.llama_race.ours import Ours

REAL = ("real-plain", "real-ahead")
PARTS = {
    "decode": ("plain", "resident"),
    "real": (*REAL, "resident"),
    "accuracy": ("resident", *REAL),
    "prompts": ("plain",),
    "long": (*REAL, "resident"),
    "blind": REAL,
    "clients": ("plain",),
    "verify": ("plain", "verify", "real-ahead", "real-verify"),
    "staged": ("plain", "staged"),
    "desktop": ("desktop", "resident"),
    "dense": ("resident", *DENSE),
    "graphs": ("resident", "graphs"),
    "timeline": ("plain", "real-ahead"),
}
"""Each part's servers. Where the RAM is too small for all, the last parts are left out."""
_ONLY_AT_FIRST = ("verify", "real-verify", "staged", "desktop", "graphs", *DENSE)
ONLY_IF_NAMED = ("clients", "dense", "graphs")
_SHARE_OF_RAM, _DENSE_IN_FILE = 0.93, 3 * 2**30


class Race:
    def __init__(self, options: argparse.Namespace, courses: Courses, board: Board, fleet: Fleet) -> None:
        self._options, self._courses, self._board, self._fleet = options, courses, board, fleet
        self._workers = placement.plan(threads_beside_gpu())
        self._desktop_threads = min(DESKTOP_THREADS, self._workers.threads)
        llama = Llama(options.llama, options.work, self._workers.threads)
        self._peer = Peer(llama, courses, board, options.cpu_shares) if options.llama else None
        self._parts: list[str] = []

    def start(self) -> None:
        known, room = (
            arms(self._courses, self._options.context, self._desktop_threads),
            available_memory() * _SHARE_OF_RAM,
        )
        chosen: dict[str, Arm] = {}
        for part in (part for part in PARTS if part in self._options.parts):
            with_part = chosen | {name: known[name] for name in PARTS[part]}
            if sum(arm.ram for arm in with_part.values()) <= room:
                chosen = with_part
                self._parts.append(part)
            else:
                self._board.find(f"{part} is LEFT OUT, since the RAM is too small for its servers too")
        for name, arm in chosen.items():
            self._fleet.start(name, arm)
        with ThreadPoolExecutor(1) as meanwhile:
            written = meanwhile.submit(self._write_files, room - sum(arm.ram for arm in chosen.values()))
            self._fleet.wait(*self._options.patience)
            written.result()

    def _write_files(self, room: float) -> None:
        """A file in /dev/shm takes RAM. One that has no room yet is written when llama.cpp needs it."""
        needs = {
            self._courses.narrow: {*PARTS},
            self._courses.wide: {"decode", "prompts", "desktop", "clients"},
        }
        for model in (model for model, parts in needs.items() if self._peer and parts & {*self._parts}):
            if (room := room - model.bytes_of(model.experts) - _DENSE_IN_FILE) >= 0:
                with surviving("writing a GGUF"):
                    self._peer.write(model)

    def run(self) -> None:
        meter = RamMeter(self._workers)
        ram = f"RAM {meter.rate() / 1e9:.0f} GB/s on {self._workers.threads} threads"
        self._board.find(f"{cpu_name()}, {ram}, SGLang {version('sglang')}")
        if torch.cuda.is_available():
            with surviving("the link"):
                self._board.find(f"{torch.cuda.get_device_name()}, link {link_rate() / 1e9:.0f} GB/s")
                say(f"{torch.cuda.mem_get_info()[0] >> 30} GiB of VRAM and {available_memory() >> 30} of RAM are left")
        for part, step in self._steps(Ours(self._fleet, self._courses, self._board, meter)):
            if part in self._parts:
                with surviving(part):
                    step()

    def _steps(self, ours: Ours) -> Iterator[tuple[str, Callable[[], None]]]:
        """The most important first, except that llama.cpp has room only after some servers have ended."""
        courses, board, peer = self._courses, self._board, self._peer
        at_70 = courses.synthetic[0]

        def to_limit(course: Course, *arms: str) -> None:
            ours.decode(course, *arms)
            ours.against_limit(course, *arms)

        def compare(course: Course, arm: str, other: str) -> None:
            ours.decode(course, other, arm)
            board.speed(course.title, arm, other)

        def look_ahead(course: Course) -> None:
            compare(course, "real-ahead", "real-plain")
            ours.against_limit(course, *REAL)

        yield from (("decode", partial(to_limit, course, "plain")) for course in courses.synthetic)
        yield "real", lambda: look_ahead(courses.real)
        yield "verify", lambda: ours.verify(at_70, "plain", "verify")
        yield "verify", lambda: ours.verify(courses.real, "real-ahead", "real-verify")
        yield "staged", lambda: compare(at_70, "staged", "plain")
        yield "timeline", lambda: ours.timeline(courses.real, "real-verify")
        yield from (("desktop", partial(to_limit, course, "desktop")) for course in courses.synthetic)
        yield "prompts", lambda: ours.prompts("desktop")
        yield from (("dense", partial(compare, courses.resident, arm, "resident")) for arm in DENSE)
        yield "graphs", lambda: ours.resident_prompts("graphs", "resident")
        self._fleet.stop(_ONLY_AT_FIRST)
        yield "accuracy", lambda: ours.accuracy("resident", *REAL)
        if peer:
            cores = len(os.sched_getaffinity(0))
            with surviving("the choice of llama.cpp's threads"):
                peer.choose_threads([cores // 2, cores * 3 // 4, cores])
            yield "decode", lambda: peer.decode(courses.synthetic, "plain", with_prompts="prompts" in self._parts)
            yield "real", lambda: peer.decode([courses.real], *REAL)
        yield "prompts", lambda: ours.prompts("plain")
        if peer:
            yield "prompts", lambda: peer.prompts("plain", "desktop")
        yield "long", lambda: look_ahead(courses.long)
        if peer:
            yield "long", lambda: peer.decode_after_context(*REAL)
        yield (
            "blind",
            lambda: compare(courses.blind, "real-ahead", "real-plain"),
        )  # Last, as it turns the look-ahead off.
        yield "clients", lambda: ours.clients("plain")
        yield "timeline", lambda: ours.timeline(at_70, "plain")
        yield "timeline", lambda: ours.timeline(courses.real, "real-ahead")
        if peer:
            yield "desktop", lambda: peer.decode_on_desktop(self._desktop_threads, self._options.llama_avx2)
            yield "clients", lambda: peer.clients("plain")
