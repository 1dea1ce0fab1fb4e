"""Stops runs from another process, by signalling the lsgctl that supervises each."""

import contextlib
import os
import signal
import time
from collections.abc import Iterator, Sequence

from lsgctl.serve.runs import Run

# How long a supervisor may take after the drain. It is a little more than child.py allows for freeing pinned memory.
_TEARDOWN_SECONDS = 150


def stop(runs: Sequence[Run], drain: bool = True) -> Iterator[Run]:
    """Asks all the runs to stop at once, and yields each when its processes are gone."""
    for run in runs:
        _signal(run, signal.SIGTERM)
    for run in runs:
        deadline = time.monotonic() + run.facts.get("drain_timeout", 0) + _TEARDOWN_SECONDS
        while run.is_alive:
            if time.monotonic() > deadline:
                _signal(run, signal.SIGKILL)
            time.sleep(0.1)
            if not drain:
                _signal(run, signal.SIGINT)  # During a drain, this acts as a second Ctrl-C.
        yield run


def _signal(run: Run, number: int) -> None:
    if run.is_alive:
        with contextlib.suppress(ProcessLookupError):
            os.kill(run.facts["pid"], number)
