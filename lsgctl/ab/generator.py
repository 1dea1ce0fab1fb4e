"""SGLang's load generator as a child process, started once for a whole run because it is slow to import."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, NamedTuple

from lsgctl.ab.records import Measurement, Sample
from lsgctl.ab.workload import Session, Workload
from lsgctl.errors import LsgctlError

DRIVER = Path(__file__).with_name("driver.py")
# Run by path, the script's folder would come first on sys.path and shadow modules that SGLang imports.
_RUN_SCRIPT = "import runpy, sys; del sys.path[0]; runpy.run_path(sys.argv[1], run_name='__main__')"
_NEEDS_SGLANG = "it is part of SGLang: install lsgctl[engine], or name the engine's interpreter with --python"


class Endpoint(NamedTuple):
    url: str
    api_key: str | None = None


class ArmFailure(LsgctlError):
    """The server crashed, stalled or refused the workload, so its timings mean nothing."""


class Generator:
    def __init__(self, process: subprocess.Popen[str], log: IO[bytes], stall_seconds: float) -> None:
        assert process.stdin and process.stdout
        self._jobs, self._events, self._log = process.stdin, process.stdout, log
        self._stall_seconds = stall_seconds

    def wait_until_ready(self) -> None:
        self._next_event()

    def send(
        self,
        endpoint: Endpoint,
        workload: Workload,
        sessions: Sequence[Session],
        concurrency: int,
        on_sample: Callable[[Sample], None] = lambda _: None,
    ) -> Measurement:
        job = {
            **endpoint._asdict(),
            "sessions": sessions,
            "concurrency": concurrency,
            "temperature": workload.temperature,
            "ignore_eos": workload.file is None,
            "stall_seconds": self._stall_seconds,
        }
        with suppress(BrokenPipeError):  # the next read says why
            print(json.dumps(job), file=self._jobs, flush=True)
        samples = []
        while True:
            event = self._next_event()
            match event.pop("event"):
                case "sample":
                    samples.append(Sample(**event))
                    on_sample(samples[-1])
                case "stalled":
                    message = f"the server stalled: no token came for {self._stall_seconds:g} s"
                    raise ArmFailure(message, hint="if it is only slow, raise --stall-timeout")
                case "done":
                    return Measurement(concurrency, samples=tuple(samples), **event)

    def _next_event(self) -> dict[str, Any]:
        while line := self._events.readline():
            if line.startswith('{"event"'):  # an interpreter's start-up files may print too
                return dict(json.loads(line))
        self._log.seek(0)
        cause = (self._log.read().decode(errors="replace").strip().splitlines() or ["it gave no reason"])[-1]
        raise LsgctlError(f"the load generator stopped: {cause}", hint=_NEEDS_SGLANG if "sglang" in cause else None)


@contextmanager
def load_generator(engine_python: str | None, stall_seconds: float) -> Iterator[Generator]:
    """Prefers lsgctl's own interpreter, which every engine then shares."""
    python = sys.executable if find_spec("sglang") else engine_python or sys.executable
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                [python, "-c", _RUN_SCRIPT, str(DRIVER)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,  # Ctrl-C is for lsgctl. The child ends when its pipes close.
            )
        except OSError as error:
            raise LsgctlError(f"cannot run {python}: {error.strerror}") from None
        try:
            generator = Generator(process, log, stall_seconds)
            generator.wait_until_ready()
            yield generator
        finally:
            process.kill()
            process.communicate()
