"""What the engine's start-up checks, and a dry start, make of one server."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple


class Verdict(NamedTuple):
    """`message` is the engine's own for a refusal, and otherwise says why the server could not be checked."""

    outcome: Literal["passed", "refused", "unchecked"]
    message: str = ""
    hint: str | None = None
    key: str = "engine"  # The recipe's key to point at.
    named: tuple[str, ...] = ()  # Every setting that the refusal names.
    site: str = ""  # The engine's line that failed, as FILE:LINE:FUNCTION.
    left_out: tuple[str, ...] = ()  # The settings that the engine was not given.
    is_other_release: bool = False  # Whether the cause is that the interpreter has another release.
    model: Mapping[str, Any] | None = None  # What a dry start made of the model.
    stage: str = ""  # Where a dry start was refused, or ended early. Then `message` says why.
    kernels: int = 0  # How many Triton kernels a dry start compiled.
    running_requests: int = 0  # How many requests the caches of a dry start let run at once.


class Unchecked(Exception):
    """Raised when a server cannot be handed to the engine's checks. `verdict` says why."""

    def __init__(
        self, message: str, hint: str | None = None, key: str = "engine", is_other_release: bool = False
    ) -> None:
        self.verdict = Verdict("unchecked", message, hint, key, is_other_release=is_other_release)
