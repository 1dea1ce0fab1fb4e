"""Times the bundled engine's servers."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median

from benchmarks.harness import accuracy, token_profile
from benchmarks.harness.progress import say, surviving
from benchmarks.harness.replay import prompt
from benchmarks.harness.rig import RamMeter
from benchmarks.harness.servers import UNTIL_STATUS_IS_WRITTEN
from benchmarks.peers.llama_race.board import Board
from benchmarks.peers.llama_race.course import (
    EXPERT_BYTES,
    HIT_RATES,
    LEG,
    PROMPTS,
    ROUND,
    VERIFIED_ROWS,
    Course,
    Courses,
    Model,
    clients_title,
    prompt_title,
    synthetic,
)
from benchmarks.peers.llama_race.fleet import Fleet
from benchmarks.pool import timeline

_PROFILED_TOKENS = 40


class Ours:
    def __init__(self, fleet: Fleet, courses: Courses, board: Board, meter: RamMeter) -> None:
        self._fleet, self._courses, self._board, self._meter = fleet, courses, board, meter
        self._ram_rates: list[float] = []

    def decode(self, course: Course, *arms: str) -> None:
        """The arms take turns on each leg. An arm that has run this course is left out."""
        rounds: dict[str, list[float]] = {
            arm: [] for arm, _ in self._fleet.up(arms) if arm not in self._board.seconds[course.title]
        }
        if not rounds:
            return
        replay, name = self._fleet.replays[course.model], f"course-{id(course)}"
        replay.follow(name, trace=course.recording)
        before = self._counters(rounds)
        self._ram_rates.append(self._meter.rate())
        for leg in range(course.legs):
            replay.follow(name, (leg * LEG - course.context) % len(course.recording.ids))
            for arm, server in self._fleet.up(rounds):
                with self._turn(arm):
                    rounds[arm] += server.token_seconds(LEG, ROUND, input_ids=prompt(course.context))[1:]
        with self._fleet.awake(*rounds):
            time.sleep(UNTIL_STATUS_IS_WRITTEN)
        for arm, after in self._counters(rounds).items():
            self._board.keep(course.title, arm, rounds[arm])
            if course.context == 1:
                _show_counters(before[arm], after, course.legs * LEG)

    def against_limit(self, course: Course, *arms: str) -> None:
        """The serial limit is the time with every expert in VRAM, plus an LRU cache's misses at the RAM's rate."""
        alike = course if course.context > 1 else self._courses.resident
        self.decode(alike, "resident")
        times, resident = self._board.seconds[course.title], self._board.seconds[alike.title].get("resident")
        if not resident:
            return
        limit = resident + self._seconds_in_ram(course)
        shares = ", ".join(f"{arm} reaches {limit / times[arm]:.0%}" for arm in arms if arm in times)
        self._board.find(
            f"{course.title}: the serial limit is {1 / limit:.1f} tok/s ({resident * 1e3:.2f} ms resident, LRU hits "
            f"{course.hit_rate:.0%}, RAM {median(self._ram_rates) / 1e9:.0f} GB/s); {shares}"
        )

    def verify(self, course: Course, plain: str, drafting: str) -> None:
        self.decode(course, plain, drafting)
        times = self._board.seconds[course.title]
        if not {plain, drafting} <= times.keys():
            return
        step, at_limit = VERIFIED_ROWS * times[drafting], ""
        if resident := self._board.seconds[self._courses.resident.title].get("resident"):
            in_ram = self._seconds_in_ram(course)
            at_limit = f"; at the serial limit {(resident + VERIFIED_ROWS * in_ram) / (resident + in_ram):.2f}"
        self._board.find(
            f"{course.title}: {VERIFIED_ROWS} verified rows take {step * 1e3:.1f} ms, "
            f"or {step / times[plain]:.2f} plain steps{at_limit}"
        )

    def prompts(self, arm: str) -> None:
        self._fleet.replays[self._courses.wide].follow("prompts", trace=self._courses.prompts)
        self._time_prompts(arm, self._courses.wide, "prompts")

    def resident_prompts(self, with_graphs: str, without: str) -> None:
        """Each arm's first token and its log-probability are shown too, since a graph must not change the answer."""
        replay, note = self._fleet.replays[self._courses.narrow], " with every expert in VRAM"
        replay.follow("resident-prompts", trace=self._courses.resident.recording)
        for arm in with_graphs, without:
            self._time_prompts(arm, self._courses.narrow, "resident-prompts", note)
        for tokens in PROMPTS:
            ids, found = prompt(tokens), []
            for arm, server in self._fleet.up([with_graphs, without]):
                with self._turn(arm):
                    answer = server.generate(1, input_ids=ids, return_logprob=True)[0]
                    found += ["token {1} at {0:.4f}".format(*answer["meta_info"]["output_token_logprobs"][0])]
            self._board.speed(prompt_title(tokens) + note, with_graphs, without)
            say(f"    the two answer with {' and '.join(found)}")

    def clients(self, arm: str) -> None:
        replay = self._fleet.replays[self._courses.wide]
        for rate in HIT_RATES:
            trace = synthetic(rate, 128, self._courses.wide.layers, clients=8)
            for _, server in self._fleet.up([arm]):
                with self._turn(arm):
                    rates = replay.decode_rates({arm: server}, f"clients-{rate}", trace)
                    self._board.keep(clients_title(rate), arm, [1 / rates[arm]])

    def accuracy(self, *arms: str) -> None:
        replay = self._fleet.replays[self._courses.narrow]
        replay.follow("accuracy", trace=self._courses.real.recording)
        for _, reference in self._fleet.up(["resident"]):
            with self._fleet.awake(*arms):
                accuracy.show_gaps(replay, "accuracy", reference, dict(self._fleet.up(arms)), self._board.find)

    def timeline(self, course: Course, arm: str) -> None:
        """The profiler may leave the arm slower, so time nothing on that arm afterwards."""
        replay, name = self._fleet.replays[course.model], f"course-{id(course)}"
        for _, server in self._fleet.up([arm]):
            with self._turn(arm):
                replay.follow(name, trace=course.recording)
                server.generate(ROUND, input_ids=prompt(1))
                replay.follow(name, ROUND)
                layers, depth = timeline.by_layer(token_profile.kernels(server, _PROFILED_TOKENS)), course.model.layers
                decoded = layers[2 * depth :]  # Without the prompt and the first step.
                say(f"{course.title}, a step of {arm}: {timeline.of_steps(decoded, depth)}")

    def _time_prompts(self, arm: str, model: Model, trace: str, note: str = "") -> None:
        replay = self._fleet.replays[model]
        for _, server in self._fleet.up([arm]):
            with self._turn(arm):
                for tokens, seconds in replay.first_token_seconds({arm: server}, trace, PROMPTS).items():
                    self._board.keep(prompt_title(tokens) + note, arm, [seconds[arm]])

    def _seconds_in_ram(self, course: Course) -> float:
        return course.misses * EXPERT_BYTES / median(self._ram_rates)

    @contextmanager
    def _turn(self, arm: str) -> Iterator[None]:
        """A server that fails is stopped, or it might hold up every later turn."""
        has_failed = True
        with self._fleet.awake(arm), surviving(arm):
            yield
            has_failed = False
        if has_failed:
            self._fleet.stop([arm])

    def _counters(self, arms: Sequence[str]) -> dict[str, dict[str, float]]:
        return {arm: server.pool_counters() for arm, server in self._fleet.up(arms)}


def _show_counters(before: dict[str, float], after: dict[str, float], tokens: int) -> None:
    each = {name: (count - before.get(name, 0)) / tokens for name, count in after.items()}
    cells = (
        f"{name.removesuffix('_seconds')} {count * 1e3:.2f} ms" if name.endswith("_seconds") else f"{name} {count:.1f}"
        for name, count in each.items()
        if count
    )
    say(f"    a token, with the warm-up: {', '.join(cells)}")
