"""Servers for benchmarks, each under a real `lsgctl serve`."""

from __future__ import annotations

import json
import select
import signal
import subprocess
import sys
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPResponse
from itertools import pairwise
from typing import Any

import psutil

from lsgctl.serve.network import free_port
from lsgctl.serve.records import runs
from lsgctl.serve.records.status import read_reports

# Made once: it loads the system's certificates, which takes tens of milliseconds.
_CLIENT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
UNTIL_STATUS_IS_WRITTEN = 0.6
"""The seconds after which the engine's report has counted all that happened before."""


class Timed(ABC):
    @abstractmethod
    def generate(self, new_tokens: int, **request: Any) -> tuple[Any, float]:
        """The answer and the seconds that it took."""

    def decode_rate(self, new_tokens: int, requests: int = 1, **request: Any) -> float:
        first = self.generate(1, **request)[1]
        return requests * new_tokens / (self.generate(new_tokens + 1, **request)[1] - first)


class Served(Timed):
    def __init__(self, arguments: Sequence[str], prefix: Sequence[str] = (), timeout: float = 600) -> None:
        """A request fails after `timeout` seconds without an answer."""
        self.port, self._timeout = free_port(), timeout
        command = [
            *prefix,
            sys.executable,
            "-m",
            "lsgctl",
            "serve",
            *arguments,
            "--set",
            f"args.port={self.port}",
            "--drain-timeout",
            "0",
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = ""
        self._frozen: list[psutil.Process] = []

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the server is ready. False if it has failed, or is still starting after `timeout` seconds."""
        assert self.process.stdout
        if not self.url and select.select([self.process.stdout], [], [], timeout)[0]:
            self.url = self.process.stdout.readline().strip()
        return bool(self.url)

    def generate(self, new_tokens: int, **request: Any) -> tuple[Any, float]:
        start = time.perf_counter()
        answer = self.post("/generate", **request, sampling_params=_greedy(new_tokens))
        return json.loads(answer), time.perf_counter() - start

    def token_seconds(self, new_tokens: int, a_round: int, **request: Any) -> list[float]:
        """A decoded token's seconds in each round of one streamed answer. The prompt's time is in none of them."""
        sampling = _greedy(new_tokens + 1) | {"stream_interval": a_round}
        with self._open("/generate", **request, sampling_params=sampling, stream=True) as response:
            chunks = [(time.perf_counter(), line) for line in response if line.startswith(b"data: {")]
        counts = [json.loads(line[5:]).get("meta_info", {}).get("completion_tokens") for _, line in chunks]
        if counts != list(range(1, new_tokens + 2, a_round)):
            raise RuntimeError(f"the answer came in parts of {counts} tokens, and ended with {chunks[-1][1][-300:]!r}")
        return [(end - start) / a_round for (start, _), (end, _) in pairwise(chunks)]

    def post(self, path: str, **body: Any) -> bytes:
        with self._open(path, **body) as response:
            return response.read()

    def _open(self, path: str, **body: Any) -> HTTPResponse:
        call = urllib.request.Request(self.url + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        return _CLIENT.open(call, timeout=self._timeout)

    def logprobs(self, **request: Any) -> list[float]:
        """The log-probability of each of the prompt's tokens but the first."""
        answer = self.generate(1, **request, return_logprob=True, logprob_start_len=0)[0]
        return [entry[0] for entry in answer["meta_info"]["input_token_logprobs"][1:]]

    def status(self) -> Any:
        listed = subprocess.run(
            [sys.executable, "-m", "lsgctl", "ps", "--format", "json"], capture_output=True, check=True
        )
        return next(run for run in json.loads(listed.stdout) if run["url"] == self.url)

    def reports(self) -> list[dict[str, Any]]:
        """The ranks' own reports, which are quicker to get than `status`."""
        folders = (run.status_folder for run in runs.all_runs() if run.url == self.url and run.is_alive)
        return [report for folder in folders for report in read_reports(folder)]

    def pool_counters(self) -> dict[str, float]:
        """From the first rank's last report."""
        pool = next((report.get("pool") for report in self.reports()), None) or {}
        return {name: count for name, count in pool.items() if isinstance(count, int | float)}

    def freeze(self) -> None:
        """Stops lsgctl and its idle server until `thaw`. lsgctl is first, so that it never sees a frozen server."""
        self._frozen = [own := psutil.Process(self.process.pid), *own.children(recursive=True)]
        _signal_each(self._frozen, signal.SIGSTOP)

    def thaw(self) -> None:
        _signal_each(reversed(self._frozen), signal.SIGCONT)
        self._frozen = []

    @property
    def held_bytes(self) -> int:
        """What the server's processes have in RAM now. The files that they map count once."""
        sizes = [process.memory_info() for process in psutil.Process(self.process.pid).children(recursive=True)]
        return int(sum(each.rss - each.shared for each in sizes) + max(each.shared for each in sizes))

    def peak_bytes(self) -> int:
        """The sum of the highest resident sizes of the server's processes."""
        total = 0
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with open(f"/proc/{process.pid}/status") as status:
                total += next((int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM")), 0)
        return total


def _signal_each(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


def _greedy(new_tokens: int) -> dict[str, Any]:
    return {"max_new_tokens": new_tokens, "temperature": 0, "ignore_eos": True}


@contextmanager
def serving(
    arms: Mapping[str, Sequence[str]], together: bool = False, prefixes: Mapping[str, Sequence[str]] = {}
) -> Iterator[dict[str, Served]]:
    """Keeps all servers up to take turns, so an idle server must sleep. A server that fails to start is left out.

    `prefixes` has the words to put before an arm's command.
    """
    servers: dict[str, Served] = {}
    try:
        for name, arguments in arms.items():
            servers[name] = Served(arguments, prefixes.get(name, ()))
            if not together:
                servers[name].wait()
        yield {name: server for name, server in servers.items() if server.wait()}
    finally:
        for server in servers.values():
            server.process.terminate()
        for server in servers.values():
            server.process.communicate()
