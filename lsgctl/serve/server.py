"""One run, from the checks to the last process's end."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from types import TracebackType
from typing import Self

from lsgctl import cluster
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically
from lsgctl.recipe import Recipe
from lsgctl.recipe.resolving.launch_settings import with_settings
from lsgctl.serve.display import Display
from lsgctl.serve.failure import ServerFailure, ending, failure
from lsgctl.serve.launching import environment
from lsgctl.serve.launching.command import Command, command_for
from lsgctl.serve.launching.processes import Options, plan
from lsgctl.serve.preflight import all_checks, host_checks
from lsgctl.serve.records import status
from lsgctl.serve.records.lock import at_its_commit, lock_text
from lsgctl.serve.records.log import Log
from lsgctl.serve.records.runs import Run
from lsgctl.serve.redact import Redactor
from lsgctl.serve.running import ports
from lsgctl.serve.running.member import Member
from lsgctl.serve.supervising import draining
from lsgctl.serve.supervising.hangs import HangWatch, Trouble
from lsgctl.serve.supervising.outages import Outages
from lsgctl.serve.supervising.restarts import BackOff, Supervision
from lsgctl.serve.supervising.speed_watch import SpeedWatch
from lsgctl.serve.supervising.startup import POLL_SECONDS, Startup, Stopped

_PATH_SECONDS = 5


class Server:
    """A recipe's servers on this host, as a context manager.

    Entering checks the host, starts them, and returns when they answer. Leaving drains them and ends all their
    processes. Another thread or a signal handler can set `stop_asked` to stop them, and `kill_asked` to cut the drain
    short. `stop_cause` is recorded as the reason, and `cut` then tells how many requests the stop cut.
    """

    run: Run
    startup: Startup  # The latest start of all its processes.

    def __init__(
        self,
        recipe: Recipe,
        options: Options | None = None,
        display: Display | None = None,
        supervision: Supervision | None = None,
    ) -> None:
        self.recipe = recipe
        self.options = options or Options()
        self.supervision = supervision or Supervision()
        self.processes = plan(recipe, self.options)
        self.stop_asked = threading.Event()
        self.kill_asked = threading.Event()
        self.stop_cause = "stopped on request"
        self.cut = draining.Cut()
        self._display = display or Display(quiet=True)
        self._shell = dict(os.environ)
        self._redact = Redactor(text for each in self.processes for text in environment.secrets(each, self._shell))
        self._members: list[Member] = []
        self._commands: list[Command] = []
        self._ready_at: float | None = None
        self._trouble: Trouble | None = None

    @property
    def url(self) -> str:
        """Where clients send their requests."""
        return self.processes[-1].url

    def reports(self) -> list[status.Report]:
        """The latest status report of each rank of the bundled engine. Other engines write none."""
        return status.read_reports(self.run.status_folder)

    def has_path(self, path: str) -> bool:
        """Whether the ready server or router has this path, which may be one that takes no GET."""
        front = self._members[-1]
        return front.caller.get(path, _PATH_SECONDS, front.command.api_key).status != 404

    def __enter__(self) -> Self:
        began = time.monotonic()
        self._display.progress("checking the host")
        host_checks.check_ports(self.processes)
        with contextlib.ExitStack() as held:
            for process in self.processes:
                held.enter_context(ports.hold(process.recipe))
            downloads = all_checks.check(
                self.processes, self._shell, self._redact, self._display.warn, thorough=self.options.check
            )
            self.run = Run.create(
                self.recipe.label,
                self.url,
                [cluster.port_of(each.recipe) for each in self.processes],
                path=str(self.recipe.path),
                engine=str(self.recipe.engine),
                drain_timeout=self.options.drain_timeout,
                is_arm=self.options.is_arm,
            )
            self._log = Log(self.run.log, self._display.say if self.options.verbose else None)
            self._ports = held.pop_all()
        try:
            self._locked = at_its_commit(self.recipe, downloads[0].commit if downloads[0] else None)
            self._write_lock(self._locked)
            for number, (process, download) in enumerate(zip(self.processes, downloads, strict=True)):
                reports = self.run.status_folder / str(number)
                self._commands.append(command_for(process, self._shell, reports, download))
            self._start(began)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        is_hung = self._trouble is not None and self._trouble.state == "hung"
        try:
            if self._ready_at is not None and not isinstance(error, ServerFailure):
                self.run.update(state="draining")
                self.cut = draining.drain(self._members, 0 if is_hung else self.options.drain_timeout, self.kill_asked)
        finally:
            exit_status = self._members[-1].child.exit_status() if self._members else None
            self._kill()
            self._ports.close()
            self._log.close()
            if isinstance(error, ServerFailure):
                self.run.end("failed", error.record())
            elif isinstance(error, LsgctlError) and self._ready_at is None:
                self.run.end("failed", ending("failed", self._redact(error.message)))
            else:
                cause = f"{self.stop_cause}, while {self._trouble.why}" if self._trouble else self.stop_cause
                cut = {"requests_cut": self.cut.requests, "requests_cut_exact": self.cut.exact}
                self.run.end("stopped", ending("stopped", cause, exit_status) | cut)

    def supervise(self) -> None:
        """Watches the server until a stop is asked for. Raises ServerFailure if it dies and is not to be restarted.

        If one worker fails while another of its role still serves, the other processes keep running.
        """
        back_off = BackOff(self.supervision.max_restarts)
        while True:
            try:
                if self._ready_at is None:
                    self._restart()
                return self._watch()
            except Stopped:
                return None
            except ServerFailure as error:
                if not self.supervision.restart or self.stop_asked.is_set():
                    raise
                self._back_off(error, back_off)

    def raise_if_ended(self) -> None:
        """Raises ServerFailure, with the cause from the log, if any process has died."""
        with self._pointing_to_the_log():
            for member in self._members:
                member.raise_if_ended()

    def _startup(self, members: list[Member], began: float) -> Startup:
        return Startup(
            self.run,
            members,
            self._redact,
            self._log.write,
            self._display,
            self.supervision,
            self.options.start_timeout,
            self.stop_asked,
            began,
        )

    def _start(self, began: float) -> None:
        with self._pointing_to_the_log():
            self.startup = self._startup(self._members, began)
            self.startup.start(self._commands)
        if len(self.processes) == 1 and (chosen := status.chosen_settings(self.reports())):
            with contextlib.suppress(LsgctlError):  # A full disk is no reason to end a server that is ready.
                self._write_lock(with_settings(self._locked, chosen))
        self._ready_at = time.monotonic()
        self.run.update(state="ready", note=None)

    def _watch(self) -> None:
        watches = {member: HangWatch(member, self.supervision.hang_timeout) for member in self._members}
        outages = Outages(self.supervision, self._startup, self._tell)
        speeds = SpeedWatch(self._members)
        try:
            while not self.stop_asked.is_set():
                for member in outages.advance():
                    self._members.insert(0, member)  # The router stays last.
                    watches[member] = HangWatch(member, self.supervision.hang_timeout)
                troubles = []
                for member in list(watches):
                    try:
                        troubles.append(self._check(member, watches[member]))
                    except ServerFailure as error:
                        if [each.process.name for each in watches].count(member.process.name) == 1:
                            raise
                        watches.pop(member).close()
                        self._members.remove(member)
                        self.run.update(last_failure=error.record())
                        outages.add(member, error)
                self._report(min(filter(None, troubles), default=None), outages.note)  # "hung" sorts first.
                if speeds.latest and speeds.latest != self.run.facts.get("speed"):
                    self.run.update(speed=speeds.latest)
                self.run.beat()
                time.sleep(POLL_SECONDS)
        finally:
            speeds.close()
            outages.close()
            for watch in watches.values():
                watch.close()

    def _check(self, member: Member, watch: HangWatch) -> Trouble | None:
        """What is wrong with a process, if anything. Raises ServerFailure if it has died, or has to be restarted."""
        with self._pointing_to_the_log():
            member.raise_if_ended()
            trouble = watch.trouble()
            if trouble and trouble.state == "hung" and self.supervision.restart:
                raise failure(trouble.why, kind="hung")
        return trouble

    def _report(self, trouble: Trouble | None, outage: str | None) -> None:
        state, note = trouble or ("ready", outage)
        if (state, note) != (self.run.facts["state"], self.run.facts.get("note")):
            self.run.update(state=state, note=note)
        if trouble != self._trouble:
            self._trouble = trouble
            self._tell(f"warning: {trouble.why}" if trouble else "the server answers again")

    def _back_off(self, error: ServerFailure, back_off: BackOff) -> None:
        """Ends what is left of the failed server, and waits. Raises the error if the restarts are used up."""
        wait = back_off.next_wait(0 if self._ready_at is None else time.monotonic() - self._ready_at)
        if wait is None:
            self._tell(f"giving up after {back_off.in_a_row} restart(s) in a row")
            raise error
        self._ready_at = self._trouble = None
        self.run.update(state="restarting", note=error.message.splitlines()[0], last_failure=error.record())
        self._tell(f"warning: {error.message}")
        self._kill()
        self._tell(f"restarting in {wait} s ({back_off.in_a_row} of {self.supervision.max_restarts} in a row)")
        # Event.wait holds a lock for a moment, and a signal handler that set the event just then would never return.
        until = time.monotonic() + wait
        while time.monotonic() < until and not self.stop_asked.is_set():
            time.sleep(POLL_SECONDS)

    def _restart(self) -> None:
        if self.stop_asked.is_set():
            raise Stopped
        self.run.update(restarts=self.run.facts["restarts"] + 1)
        began = time.monotonic()
        self._start(began)
        self._tell(f"ready again in {time.monotonic() - began:.0f} s")

    def _kill(self) -> None:
        while self._members:
            self._members.pop().child.kill()

    def _tell(self, text: str) -> None:
        """Shows a message and logs it, since a detached run has no terminal."""
        self._log.write(f"[{time.strftime('%Y-%m-%d %H:%M:%S')}] lsgctl: {text}")
        if not self.options.verbose:  # With --verbose, the log's line is already on the screen.
            self._display.say(f"lsgctl: {text}")

    def _write_lock(self, recipe: Recipe) -> None:
        inherited = environment.inherited(self.processes[0], self._shell)
        own = {name: text for name, text in inherited.items() if f"env.{name}" not in recipe.settings}
        write_atomically(self.run.lock_file, lock_text(recipe, own))

    @contextlib.contextmanager
    def _pointing_to_the_log(self) -> Iterator[None]:
        """Masks the secrets in a failure, and adds where its log is."""
        try:
            yield
        except ServerFailure as error:
            error.message = self._redact(error.message)
            error.args = (error.message,)
            error.hint = f"{f'{error.hint} ' if error.hint else ''}(`lsgctl logs {self.run.id}` has the whole log)"
            raise
