"""What a run measured, as plain data."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, Self

from lsgctl.errors import LsgctlError

BASELINE = "A"
WARM_UP = "warm-up"


class ArmFailure(LsgctlError):
    """The server crashed, stalled or refused the workload, so its timings mean nothing."""


@dataclass(frozen=True, slots=True)
class Sample:
    """One request. Times are seconds; `start` counts from the start of its measurement."""

    key: str
    start: float
    ttft: float
    latency: float
    output_tokens: int
    prompt_tokens: int = 0
    accept_length: float | None = None
    output: str = ""
    error: str | None = None

    @property
    def decode_time(self) -> float | None:
        """Seconds for each token after the first, or None if the request failed or gave only one token."""
        if self.error is not None or self.output_tokens < 2 or self.latency <= self.ttft:
            return None
        return (self.latency - self.ttft) / (self.output_tokens - 1)


@dataclass(frozen=True)
class Measurement:
    """The workload, sent once to one server at one concurrency. `started` is Unix time."""

    concurrency: int
    started: float
    seconds: float
    samples: tuple[Sample, ...]
    server_accept_length: float | None = None

    @property
    def answered(self) -> list[Sample]:
        """The samples that did not fail."""
        return [sample for sample in self.samples if sample.error is None]

    @property
    def errors(self) -> Counter[str]:
        """How many requests failed for each cause."""
        return Counter(sample.error for sample in self.samples if sample.error is not None)

    @property
    def throughput(self) -> float:
        """Output tokens per second, over the whole measurement."""
        return sum(sample.output_tokens for sample in self.answered) / self.seconds

    @property
    def accept_length(self) -> float | None:
        """The mean number of tokens that a verify step accepted, or None without speculative decoding."""
        drafted = [(s.output_tokens, s.accept_length) for s in self.answered if s.accept_length and s.output_tokens]
        if not drafted:
            return self.server_accept_length
        return sum(tokens for tokens, _ in drafted) / sum(tokens / length for tokens, length in drafted)


@dataclass(frozen=True)
class Answer:
    """A greedy answer. If `ranks` is known, it has the log-probabilities of the likeliest tokens at each place."""

    tokens: tuple[str, ...]
    ranks: tuple[dict[str, float], ...] = ()


@dataclass(frozen=True)
class Arm:
    """One server, from its start to its stop. `side` is WARM_UP, BASELINE or a candidate's letter.

    An arm that failed has a `failure` and no measurements.
    """

    side: str
    measurements: tuple[Measurement, ...] = ()
    start_seconds: float = 0.0
    failure: str | None = None
    pool_hit_rate: float | None = None
    key: str = ""  # A hash of what was launched and sent.
    seconds: float = 0.0  # All the time that the arm cost.
    cut_after: float | None = None  # The limit in seconds, if the arm failed by reaching it.
    answers: tuple[Answer, ...] = ()
    live_settings: tuple[str, ...] = ()  # The variables that the server could change while it ran.
    one_off_seconds: float = 0.0  # The part of `start_seconds` that went on downloading and compiling.

    @property
    def warm_start_seconds(self) -> float:
        """About how long the next start of this server would take."""
        return self.start_seconds - self.one_off_seconds

    def at(self, concurrency: int) -> Measurement:
        """The measurement at this concurrency."""
        return next(each for each in self.measurements if each.concurrency == concurrency)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        """An arm as the journal stores it."""
        measurements = tuple(
            Measurement(**{**each, "samples": tuple(Sample(**sample) for sample in each["samples"])})
            for each in data["measurements"]
        )
        answers = tuple(Answer(tuple(each["tokens"]), tuple(each["ranks"])) for each in data.get("answers", ()))
        live = tuple(data.get("live_settings", ()))
        return cls(**{**data, "measurements": measurements, "answers": answers, "live_settings": live})
