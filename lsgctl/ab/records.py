"""What a run measured, as plain data."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

BASELINE = "A"
WARM_UP = "warm-up"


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
        """Seconds a token after the first, or None where the request shows no decoding."""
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
        return [sample for sample in self.samples if sample.error is None]

    @property
    def errors(self) -> Counter[str]:
        return Counter(sample.error for sample in self.samples if sample.error is not None)

    @property
    def throughput(self) -> float:
        """Output tokens a second over the whole window."""
        return sum(sample.output_tokens for sample in self.answered) / self.seconds

    @property
    def accept_length(self) -> float | None:
        """Tokens a verify step, or None where nothing drafts."""
        drafted = [(s.output_tokens, s.accept_length) for s in self.answered if s.accept_length and s.output_tokens]
        if not drafted:
            return self.server_accept_length
        return sum(tokens for tokens, _ in drafted) / sum(tokens / length for tokens, length in drafted)


@dataclass(frozen=True)
class Arm:
    """One server's life. `side` is WARM_UP, BASELINE or a candidate's letter; a failed arm keeps no figures."""

    side: str
    measurements: tuple[Measurement, ...] = ()
    start_seconds: float = 0.0
    failure: str | None = None
    pool_hit_rate: float | None = None

    def at(self, concurrency: int) -> Measurement:
        return next(each for each in self.measurements if each.concurrency == concurrency)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Arm:
        measurements = tuple(
            Measurement(**{**each, "samples": tuple(Sample(**sample) for sample in each["samples"])})
            for each in data["measurements"]
        )
        return cls(**{**data, "measurements": measurements})
