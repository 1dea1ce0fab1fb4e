"""One run, from the checks to the last process's end."""

import os
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType
from typing import NamedTuple, Self

from lsgctl import cluster
from lsgctl.catalog.engines import Plugin
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically
from lsgctl.recipe import Recipe
from lsgctl.recipe.resolving.launch_settings import with_settings
from lsgctl.serve import diagnose, environment, installation, network, preflight, status
from lsgctl.serve.child import Child
from lsgctl.serve.display import Display
from lsgctl.serve.lock import lock_text
from lsgctl.serve.log import Log
from lsgctl.serve.plan import Options, Process, plan
from lsgctl.serve.redact import Redactor
from lsgctl.serve.runs import Run

_POLL_SECONDS = 0.25
_HEALTH_SECONDS = 60


class ServerFailure(LsgctlError):
    """The engine did not start, or died."""


class Stopped(Exception):
    """A stop was asked for before the server was ready."""


class _Started(NamedTuple):
    process: Process
    child: Child
    reports: Path
    download: Path | None


class Server:
    """A recipe's servers on this host, as a context manager.

    Entering checks the host, starts them, and returns when they answer. Leaving drains them and ends all their
    processes. Another thread or a signal handler can set `stop_asked` to stop them, and `kill_asked` to cut the drain
    short.
    """

    run: Run

    def __init__(self, recipe: Recipe, options: Options | None = None, display: Display | None = None) -> None:
        self.recipe = recipe
        self.options = options or Options()
        self.processes = plan(recipe, self.options)
        self.stop_asked = threading.Event()
        self.kill_asked = threading.Event()
        self._display = display or Display(quiet=True)
        self._shell = dict(os.environ)
        self._redact = Redactor(text for each in self.processes for text in environment.secrets(each, self._shell))
        self._started: list[_Started] = []
        self._is_ready = False

    @property
    def url(self) -> str:
        """Where clients send their requests."""
        return self.processes[-1].url

    def reports(self) -> list[status.Report]:
        """The latest status report of each rank of the bundled engine. Other engines write none."""
        return status.read_reports(self.run.status_folder)

    def __enter__(self) -> Self:
        downloads = self._check()
        ports = [cluster.port_of(each.recipe) for each in self.processes]
        facts = {
            "path": str(self.recipe.path),
            "engine": str(self.recipe.engine),
            "drain_timeout": self.options.drain_timeout,
        }
        self.run = Run.create(self.recipe.label, self.url, ports, **facts)
        self._log = Log(self.run.log, self._display.say if self.options.verbose else None)
        try:
            self._write_lock(self.recipe)
            self._start(downloads)
            if len(self.processes) == 1 and (chosen := status.chosen_settings(self.reports())):
                self._write_lock(with_settings(self.recipe, chosen))
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        self._is_ready = True
        self.run.update(state="ready")
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        failed = isinstance(error, ServerFailure)
        try:
            if self._is_ready and not failed:
                self._drain()
        finally:
            for started in reversed(self._started):
                started.child.kill()
            self._log.close()
            self.run.update(state="failed" if failed else "stopped", ended=time.time())
            self.run.release()

    def supervise(self) -> None:
        """Waits until a stop is asked for, and raises ServerFailure if a process ends before that.

        It makes no health checks, because a healthy server can fail one during a long prefill.
        """
        while not self.stop_asked.is_set():
            self.raise_if_ended()
            time.sleep(_POLL_SECONDS)

    def raise_if_ended(self) -> None:
        """Raises ServerFailure, with the cause from the log, if any process has died or failed to start."""
        for started in self._started:
            if cause := status.failure(status.read_reports(started.reports) if not self._is_ready else ()):
                raise self._failure(cause, [], diagnose.hint([cause]))
            if not self._is_ready and (lines := diagnose.hung_start(started.child.recent_lines())):
                raise self._failure(f"the {started.process.name} failed to start", lines, diagnose.hint(lines))
            if (code := started.child.exit_status()) is not None:
                lines = diagnose.cause(started.child.recent_lines())
                what = f"the {started.process.name} {'died' if self._is_ready else 'failed to start'}"
                if cluster.nodes_of(started.process.recipe) > 1 and diagnose.lost_a_peer(started.child.recent_lines()):
                    message = f"node {started.process.rank} has ended because it lost its connection to another node"
                    raise self._failure(message, lines[:1], "that node's log has the cause; start all the nodes again")
                raise self._failure(f"{what} ({diagnose.describe_exit(code)})", lines, diagnose.hint(lines))

    def _write_lock(self, recipe: Recipe) -> None:
        inherited = environment.inherited(self.processes[0], self._shell)
        own = {name: text for name, text in inherited.items() if f"env.{name}" not in recipe.settings}
        write_atomically(self.run.lock_file, lock_text(recipe, own))

    def _check(self) -> list[Path | None]:
        """Checks ports, engine, GPUs, RAM and model. Returns for each process the folder that its model
        downloads to.
        """
        self._display.progress("checking the host")
        preflight.check_ports(self.processes)
        downloads, warnings = [], []
        for process in self.processes:
            env = environment.environment(process, self._shell, Path())[0]
            warnings += [
                f"{name}={self._redact(value)} is inherited from the shell and changes this launch"
                for name, value in environment.inherited(process, self._shell).items()
            ]
            try:
                if self.options.check:
                    warnings += filter(None, [installation.check_engine(process.recipe, process.python, env)])
                    warnings += () if process.is_router else preflight.check_host(process.recipe, env)
                downloads.append(
                    installation.check_model(process.recipe, process.python, env) if self.options.check else None
                )
            finally:
                for warning in dict.fromkeys(warnings):
                    self._display.warn(warning)
                warnings.clear()
        return downloads

    def _start(self, downloads: Sequence[Path | None]) -> None:
        for number, (process, download) in enumerate(zip(self.processes, downloads, strict=True)):
            reports = self.run.status_folder / str(number)
            env, argv = environment.environment(process, self._shell, reports)
            if process.is_router:
                self._wait_until_ready()
            if process.plugin:
                self._compile([process.python, "-m", process.plugin.prepare_module], env)
            prefix = f"[{process.name} {cluster.port_of(process.recipe)}] " if len(self.processes) > 1 else ""
            child = Child(argv, env, self._redact, lambda line, prefix=prefix: self._log.write(prefix + line))  # type: ignore[misc]
            self._started.append(_Started(process, child, reports, download))
        self._wait_until_ready()

    def _compile(self, command: Sequence[str], env: dict[str, str]) -> None:
        child = Child(command, env, self._redact, self._log.write)
        try:
            while child.exit_status() is None:
                self._pause("compiling the engine's kernels, unless they are cached")
            if child.exit_status():
                lines = [line.removeprefix("error: ") for line in diagnose.cause(child.recent_lines())]
                raise self._failure(f"the bundled engine cannot start: {' '.join(lines[:1])}", lines[1:], None)
        finally:
            child.kill()

    def _wait_until_ready(self) -> None:
        for started in self._started:
            # A thread polls /health, since one request can take a minute, and meanwhile the process may die or be
            # stopped.
            healthy, given_up = threading.Event(), threading.Event()
            threading.Thread(target=_poll_health, args=(started.process.url, healthy, given_up), daemon=True).start()
            try:
                while not healthy.is_set():
                    self.raise_if_ended()
                    self._pause(*_stage(started))
            finally:
                given_up.set()
            self.raise_if_ended()
            started.child.progress.finished = True
            if started.process.plugin:
                self._require_takeover(started, started.process.plugin)

    def _require_takeover(self, started: _Started, plugin: Plugin) -> None:
        """Raises unless the plugin is running the experts.

        If a plugin fails, SGLang logs that and starts without it. The server would then seem fine, but not be the one
        that the recipe asks for.
        """
        recipe, reports = started.process.recipe, status.read_reports(started.reports)
        enabled = all(started.process.launch.env[name] not in ("0", "false") for name in plugin.default_env)
        if why := status.missing_takeover(reports, nodes=cluster.nodes_of(recipe), enabled=enabled):
            lines = diagnose.plugin_failure(self.run.log.read_text(errors="replace").splitlines())
            hint = f"SGLANG_PLUGINS, if set, must list {plugin.entry_point}, and the model must have MoE layers"
            raise self._failure(f"the bundled engine did not take over the experts: {why}", lines, hint)
        for warning in dict.fromkeys(text for report in reports for text in report.get("warnings", ())):
            self._display.warn(warning)

    def _pause(self, phase: str, detail: str = "") -> None:
        """Shows the stage and waits a moment. Raises if a stop was asked for, or the start has taken too long."""
        if self.stop_asked.is_set():
            raise Stopped
        if self.options.start_timeout and self._display.seconds > self.options.start_timeout:
            raise self._failure(
                f"the server was not ready within {self.options.start_timeout:g} s; it was still {phase}", [], None
            )
        self._display.progress(phase, detail)
        time.sleep(_POLL_SECONDS)

    def _drain(self) -> None:
        self.run.update(state="draining")
        deadline = time.monotonic() + self.options.drain_timeout
        # The router goes first, so that no new request reaches a worker.
        for started in reversed(self._started):
            started.child.drain()
            while started.child.exit_status() is None and time.monotonic() < deadline and not self.kill_asked.is_set():
                time.sleep(0.05)

    def _failure(self, message: str, lines: Sequence[str], hint: str | None) -> ServerFailure:
        text = "\n".join([message, *(f"    {line}" for line in lines)])
        return ServerFailure(
            self._redact(text), hint=f"{f'{hint} ' if hint else ''}(`lsgctl logs {self.run.id}` has the whole log)"
        )


def _stage(started: _Started) -> tuple[str, str]:
    """The stage that a start is in, and a detail such as a percentage."""
    reports, progress = status.read_reports(started.reports), started.child.progress
    if started.download and (done := installation.downloaded_bytes(started.download)) is not None:
        total = started.process.recipe.model.weights_gb
        return "downloading the model", f"{done / 1e9:.1f}{f' of {total:g}' if total else ''} GB"
    if any(report.get("state") == "compiling" for report in reports):
        return "compiling the engine's kernels for this device", ""
    return progress.phase, status.loading_progress(reports) or progress.detail


def _poll_health(url: str, healthy: threading.Event, given_up: threading.Event) -> None:
    while not given_up.wait(2 * _POLL_SECONDS):
        if network.answers(f"{url}/health", _HEALTH_SECONDS):
            healthy.set()
            return
