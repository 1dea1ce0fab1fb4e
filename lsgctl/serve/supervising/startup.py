"""One start of a run's processes, up to the moment when they all serve."""

import contextlib
import functools
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lsgctl import cluster
from lsgctl.amounts import GB, part_of_size
from lsgctl.catalog.engines import Plugin
from lsgctl.serve.display import Display
from lsgctl.serve.failure import failure
from lsgctl.serve.launching.command import Command
from lsgctl.serve.records import status
from lsgctl.serve.records.runs import Run
from lsgctl.serve.redact import Redactor
from lsgctl.serve.running import diagnose, ports
from lsgctl.serve.running.child import Child
from lsgctl.serve.running.compilers import Compilers
from lsgctl.serve.running.member import Member
from lsgctl.serve.supervising.readiness import FirstAnswer
from lsgctl.serve.supervising.restarts import Supervision
from lsgctl.serve.supervising.stalled_start import StartWatch

POLL_SECONDS = 0.25
_DOWNLOADING = "downloading the model"


class Stopped(Exception):
    """A stop was asked for before the server was ready."""


@dataclass
class Startup:
    """Starts processes, and adds each to `members`. Ending them is left to the caller, also after a failure."""

    run: Run
    members: list[Member]
    redact: Redactor
    log: Callable[[str], None]
    display: Display
    supervision: Supervision
    timeout: float | None
    stop_asked: threading.Event
    began: float
    one_off_seconds: float = field(default=0, init=False)  # Spent on downloads and kernels, which the next start has.
    _preparing: list[Child] = field(default_factory=list, init=False)

    def start(self, commands: Sequence[Command]) -> None:
        """Returns when every process serves. Raises ServerFailure or Stopped otherwise."""
        shutil.rmtree(self.run.status_folder, ignore_errors=True)  # Drops the reports from before a restart.
        with contextlib.ExitStack() as children:
            for command in commands:
                process = command.process
                if process.is_router:
                    self._wait_until_ready()
                if process.plugin:  # The engine's kernels compile while SGLang imports its modules.
                    prepare = [process.python, "-m", process.plugin.prepare_module]
                    self._preparing.append(Child(prepare, command.env, self.redact, self.log))
                    children.callback(self._preparing[-1].kill)
                self.launch(command, is_alone=len(commands) == 1)
            self._wait_until_ready()

    def launch(self, command: Command, is_alone: bool) -> Member:
        """Starts one process, and does not wait. Unless it `is_alone`, its lines in the log begin with its name."""
        process = command.process
        prefix = "" if is_alone else f"[{process.name} {cluster.port_of(process.recipe)}] "
        log = functools.partial(self._log_with, prefix)
        self.members.append(Member(command, self.redact, log, self.supervision.hang_timeout))
        return self.members[-1]

    def admit(self, member: Member, answer: FirstAnswer) -> None:
        """Marks a process as ready. Raises ServerFailure if the wrong server answers, or its answers are faulty."""
        self.raise_if_failed()
        if ports.is_taken_from(member.sampler.list_processes(), member.port):
            hint = "stop that program, or choose another port with --set args.port=NUMBER"
            raise failure(f"another program took port {member.port} while the server started", hint=hint)
        if member.process.plugin:
            self._require_takeover(member, member.process.plugin)
        if answer.fault:
            hint = "the checkpoint may be damaged, or a setting such as --dtype or --kv-cache-dtype may not suit it"
            raise failure(f"the {member.process.name} started, but {answer.fault}", hint=hint)
        if answer.doubt:
            self.display.warn(self.redact(answer.doubt))
        member.mark_ready()

    def _log_with(self, prefix: str, line: str) -> None:
        self.log(prefix + line)

    def _wait_until_ready(self) -> None:
        for member in self.members:
            if not member.is_ready:
                self.admit(member, self._first_answer(member))

    def _first_answer(self, member: Member) -> FirstAnswer:
        answer, compilers = FirstAnswer(member), Compilers(member.sampler, self._preparing)
        stall, since = StartWatch(member, self.supervision.hang_timeout), self.run.facts["started"]
        try:
            while not answer.has_come or self._is_preparing():
                polled = time.monotonic()
                self.raise_if_failed()
                phase, detail = ("checking its first answer", "") if answer.is_probing else _stage(member, since)
                compiling = compilers.doing()
                if warning := stall.warning(phase, detail, is_compiling=bool(compiling)):
                    self.display.warn(warning)
                if stall.note != self.run.facts.get("note"):
                    self.run.update(note=stall.note)
                self._pause(phase, "; ".join(filter(None, (detail, compiling))))
                if compiling or phase == _DOWNLOADING:
                    self.one_off_seconds += time.monotonic() - polled
        finally:
            answer.give_up()
        return answer

    def _is_preparing(self) -> bool:
        return any(child.exit_status() is None for child in self._preparing)

    def raise_if_failed(self) -> None:
        """Raises ServerFailure if one of the processes has died, or will never be ready."""
        for child in self._preparing:
            if status_code := child.exit_status():
                lines = [line.removeprefix("error: ") for line in diagnose.cause(child.recent_lines())]
                why = lines[0] if lines else f"compiling its kernels ended ({diagnose.describe_exit(status_code)})"
                raise failure(f"the bundled engine cannot start: {why}", lines[1:])
        for member in self.members:
            what = f"the {member.process.name} failed to start"
            if cause := status.failure(status.read_reports(member.command.reports)):
                raise failure(cause, hint=diagnose.hint([cause]))
            if lines := diagnose.hung_start(member.child.recent_lines()):
                raise failure(what, lines, diagnose.hint(lines))
            member.raise_if_ended()
            if self.supervision.restart and (frozen := member.sampler.frozen(self.supervision.hang_timeout)):
                raise failure(f"{what}: its {frozen} is frozen", kind="hung")

    def _require_takeover(self, member: Member, plugin: Plugin) -> None:
        """Raises unless the plugin is running the experts.

        If a plugin fails, SGLang logs that and starts without it. The server would then seem fine, but not be the one
        that the recipe asks for.
        """
        recipe, reports = member.process.recipe, status.read_reports(member.command.reports)
        enabled = all(member.process.launch.env[name] not in ("0", "false") for name in plugin.default_env)
        if why := status.missing_takeover(reports, nodes=cluster.nodes_of(recipe), enabled=enabled):
            lines = diagnose.plugin_failure(self.run.log.read_text(errors="replace").splitlines())
            hint = f"SGLANG_PLUGINS, if set, must list {plugin.entry_point}, and the model must have MoE layers"
            raise failure(f"the bundled engine did not take over the experts: {why}", lines, hint)
        for warning in dict.fromkeys(text for report in reports for text in report.get("warnings", ())):
            self.display.warn(warning)

    def _pause(self, phase: str, detail: str = "") -> None:
        """Shows the stage and waits a moment. Raises if a stop was asked for, or the start has taken too long."""
        if self.stop_asked.is_set():
            raise Stopped
        if self.timeout and time.monotonic() - self.began > self.timeout:
            raise failure(f"the server was not ready within {self.timeout:g} s; it was still {phase}")
        self.display.progress(phase, detail)
        self.run.beat()
        time.sleep(POLL_SECONDS)


def _stage(member: Member, since: float) -> tuple[str, str]:
    """The stage that a start is in, and a detail such as a percentage. The run began at the time `since`."""
    if member.process.is_router:
        return "waiting for the router to find its workers", ""
    reports, progress = status.read_reports(member.command.reports), member.child.progress
    if (download := member.command.download) and (done := download.bytes_done(since)) is not None:
        return _DOWNLOADING, part_of_size(done / GB, download.gb)
    if any(report.get("state") == "compiling" for report in reports):
        return "starting the bundled engine", ""
    return progress.phase, status.loading_progress(reports) or progress.detail
