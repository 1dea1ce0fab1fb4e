"""The one way to measure a recipe. Each result is kept by what was launched and sent, and is not measured twice."""

import hashlib
import json
import os
import time
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

from lsgctl import cluster
from lsgctl.ab.journal import Journal, open_journal
from lsgctl.ab.order import Order, on_loopback
from lsgctl.ab.records import BASELINE, WARM_UP, Arm, ArmFailure
from lsgctl.ab.workload import Traffic
from lsgctl.errors import LsgctlError, UsageError
from lsgctl.host import Host, detect
from lsgctl.recipe import Recipe
from lsgctl.serve import Options, ServerFailure
from lsgctl.serve.launching import environment
from lsgctl.serve.launching.processes import plan as processes_of

if TYPE_CHECKING:
    from lsgctl.ab.arm_server import ArmServer

STALL_SECONDS = 300
ANY_PLAN = "any"  # The fingerprint of a journal whose arms are told apart by their keys alone.


class Meter:
    """Measures recipes on this host, and keeps the results in `folder`. Use it as a context manager.

    `python` is the engine's interpreter. A server that sends no token for `stall_seconds` is given up. With `fresh`,
    earlier results are dropped. A folder is refused if it was filled under another `fingerprint`.
    """

    journal: Journal

    def __init__(
        self,
        folder: Path,
        python: str | None = None,
        stall_seconds: float = STALL_SECONDS,
        fresh: bool = False,
        fingerprint: str = ANY_PLAN,
    ) -> None:
        require_ab_extra()
        self._opening = open_journal(Path(folder), fingerprint, fresh)
        self._python, self._stall_seconds = python, stall_seconds
        self._host = detect()
        self._held = ExitStack()
        self._kept: ArmServer | None = None
        self._last_ended = time.monotonic()

    def __enter__(self) -> Self:
        self.journal = self._held.enter_context(self._opening)
        self._held.callback(self._stop)
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def charge(self, seconds: float) -> None:
        """Adds time that the caller took beforehand to the `seconds` of the next arm that runs."""
        self._last_ended -= seconds

    def measure(self, recipe: Recipe, traffic: Traffic, label: str = "") -> Arm:
        """Sends the traffic to a fresh server on loopback, unless the folder has the result already.

        Another `label` gives another start of the same recipe. If the server fails, the arm says why.
        """
        return self.take(Order(recipe, traffic, label))

    def take(self, order: Order) -> Arm:
        """As `measure`, with all the choices."""
        launches = [launch_key(each, self._python, self._host) for each in (order.recipe, order.on) if each]
        key = _digest([launches, order.traffic.digest(), order.label, order.side, order.asks_probes])
        known = (arm for arm in reversed(self.journal.arms) if arm.key == key and _still_holds(arm, order))
        if arm := next(known, None):
            return arm
        arm = self._run(order)
        # All time since the last arm is counted, so that the arms' seconds add up to the run's.
        began, self._last_ended = self._last_ended, time.monotonic()
        self.journal.add(arm := replace(arm, key=key, seconds=self._last_ended - began))
        return arm

    def _run(self, order: Order) -> Arm:
        from lsgctl.ab.arm_server import ArmServer, ChangeRefused

        deadline = time.monotonic() + order.seconds
        if self._kept and self._kept.recipe is not order.on:
            self._stop()
        try:
            server = self._kept = self._kept or ArmServer(order.on or order.recipe, self._stall_seconds)
            server.start(order, self._python, deadline)
            arm = server.measure(order, deadline)
        except ChangeRefused as refusal:
            return Arm(order.side, failure=refusal.message)
        except LsgctlError as failure:
            if order.side in (BASELINE, WARM_UP) and not isinstance(failure, ServerFailure | ArmFailure):
                raise  # A check of the host has failed, and its hint says what to do.
            cut_after = order.seconds if time.monotonic() >= deadline else None
            self._stop(failure)
            return Arm(order.side, failure=failure.message, cut_after=cut_after)
        if order.on is None:
            self._stop()
        return arm

    def _stop(self, failure: LsgctlError | None = None) -> None:
        server, self._kept = self._kept, None
        if server:
            server.stop(failure)


def launch_key(recipe: Recipe, python: str | None, host: Host) -> str:
    """A hash of what starts the recipe on a host. Comments, the order of settings and the address do not count."""
    require_one_host(recipe)
    processes = processes_of(on_loopback(recipe, port=30000), Options(python))
    launches = [
        [
            sorted({**environment.inherited(each, os.environ), **each.launch.env}.items()),
            each.launch.command,
            sorted(
                [*map(str, setting.words)] for setting in each.recipe.settings.values() if setting.section == "args"
            ),
        ]
        for each in processes
    ]
    return _digest([launches, str(recipe.engine), host.hardware(), host.cpu_name])


def require_one_host(recipe: Recipe) -> None:
    """Refuses a recipe that lsgctl cannot start by itself."""
    if cluster.nodes_of(recipe) > 1:
        raise UsageError(
            "this recipe spans several nodes, and lsgctl can measure only a server that it starts on this host",
            hint="start the nodes yourself, and use `lsgctl bench --url`",
        )


def require_ab_extra() -> None:
    """Call this before importing the modules that measure, so that a light install gets advice, not a traceback."""
    if missing := [name for name in ("scipy", "aiohttp") if find_spec(name) is None]:
        message = f"measuring needs {' and '.join(missing)}, which the light install leaves out"
        raise LsgctlError(message, hint="install lsgctl's `ab` extra")


def _still_holds(arm: Arm, order: Order) -> bool:
    """A failed baseline is tried again, since nothing can go on without it. So is an arm that now gets more time."""
    if arm.failure and arm.side in (BASELINE, WARM_UP):
        return False
    return arm.cut_after is None or order.seconds <= arm.cut_after


def _digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, default=str).encode()).hexdigest()
