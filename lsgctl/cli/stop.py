import contextlib
import os
import signal
import sys
import time
from typing import Annotated

import typer

from lsgctl.cli import options
from lsgctl.serve import runs

_TEARDOWN_SECONDS = 150


def command(
    name: options.RunArgument = None,
    everything: Annotated[bool, typer.Option("--all", "-a", help="Stop every server.")] = False,
    now: Annotated[bool, typer.Option("--now", help="Do not wait for running requests.")] = False,
) -> None:
    """Drain and stop a server. Returns when its processes are gone."""
    chosen = [run for run in runs.all_runs() if run.is_alive] if everything else [runs.find(name, live_only=True)]
    for run in chosen:
        _signal(run, signal.SIGTERM)
    for run in chosen:
        deadline = time.monotonic() + run.facts.get("drain_timeout", 0) + _TEARDOWN_SECONDS
        while run.is_alive:
            if time.monotonic() > deadline:
                _signal(run, signal.SIGKILL)
            time.sleep(0.1)
            if now:
                _signal(run, signal.SIGINT)
        print(f"Stopped {run.id}.", file=sys.stderr)


def _signal(run: runs.Run, number: int) -> None:
    if run.is_alive:
        with contextlib.suppress(ProcessLookupError):
            os.kill(run.facts["pid"], number)
