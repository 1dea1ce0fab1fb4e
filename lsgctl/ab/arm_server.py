"""One server under measurement, from its start to its stop."""

import json
import math
import time
from collections.abc import Callable
from contextlib import ExitStack

from lsgctl import cluster
from lsgctl.ab import answers
from lsgctl.ab.client import Client
from lsgctl.ab.order import Order, on_loopback
from lsgctl.ab.records import BASELINE, WARM_UP, Arm, ArmFailure
from lsgctl.errors import LsgctlError
from lsgctl.files import write_atomically
from lsgctl.recipe import Recipe
from lsgctl.recipe.engine_use import plugin_of
from lsgctl.recipe.resolving.launch_settings import with_settings
from lsgctl.serve import Options, Server, network
from lsgctl.serve.display import Display
from lsgctl.serve.records import status

_HEALTH_SECONDS = 60
_CHANGES_FILE = "changes.json"  # The bundled engine looks for it beside its status reports.


class ChangeRefused(LsgctlError):
    """A running server did not take the changed settings. It is otherwise well."""


class _Stages(Display):
    """Hands a start's progress on, and shows only its warnings."""

    def __init__(self, on_stage: Callable[[str], None]) -> None:
        super().__init__(quiet=True)
        self._on_stage = on_stage

    def progress(self, phase: str, detail: str = "") -> None:
        self._on_stage(phase)


class ArmServer:
    """The server of `recipe`, on a free port of loopback."""

    _server: Server

    def __init__(self, recipe: Recipe, stall_seconds: float) -> None:
        self.recipe = recipe
        self._stall_seconds = stall_seconds
        self._running = ExitStack()
        self._start_seconds: float | None = None
        self._measured = 0

    def start(self, order: Order, python: str | None, deadline: float) -> None:
        """Returns when the server answers. If it is to stay up, the bundled engine is told to look out for changes."""
        if self._start_seconds is not None:
            return
        recipe, began = on_loopback(self.recipe, network.free_port()), time.monotonic()
        if order.on and (plugin := plugin_of(recipe)):
            recipe = with_settings(recipe, {f"env.{name}": value for name, value in plugin.live_env.items()})
        timeout = max(1, math.ceil(deadline - began)) if math.isfinite(deadline) else None
        options = Options(python, start_timeout=timeout, drain_timeout=0, is_arm=True)
        self._server = self._running.enter_context(Server(recipe, options, _Stages(order.on_stage)))
        self._start_seconds = time.monotonic() - began

    def stop(self, failure: LsgctlError | None) -> None:
        """Ends the server's processes. The run's record gets the `failure` as its cause."""
        self._running.__exit__(type(failure) if failure else None, failure, None)

    def measure(self, order: Order, deadline: float) -> Arm:
        """Raises ServerFailure or ArmFailure if the server crashes, stalls, or is still at work at the deadline."""
        server = self._server
        client = Client(server.url, api_key_of(self.recipe), self._stall_seconds, deadline)
        is_changed = order.recipe is not self.recipe or (self._measured > 0 and bool(self._live_settings()))
        self._measured += 1
        try:
            if is_changed:
                self._ask_for(order.recipe, client)
            measurements = client.measure(order.traffic, order.on_sample)
            is_baseline = order.side in (BASELINE, WARM_UP)
            probed = answers.ask(client, order.traffic, with_ranks=is_baseline) if order.asks_probes else ()
        finally:
            server.raise_if_ended()  # If the server crashed, report that instead of the requests that failed.
        patience = min(_HEALTH_SECONDS, max(2, deadline - time.monotonic()))
        if order.on is None and not network.answers(f"{server.url}/health", patience):
            raise ArmFailure("the server was no longer healthy after its last request")
        if is_changed:
            self._require_change_taken()
        pool = status.pool_totals(server.reports())
        return Arm(
            order.side,
            measurements,
            self._start_seconds or 0,
            pool_hit_rate=pool["hit_rate"] if pool else None,
            answers=probed,
            live_settings=self._live_settings(),
            one_off_seconds=server.startup.one_off_seconds,
        )

    def _live_settings(self) -> tuple[str, ...]:
        """The variables that every rank says it can change while it runs."""
        offers = [set((report.get("live") or {}).get("settings", ())) for report in self._server.reports()]
        return tuple(sorted(set.intersection(*offers))) if offers else ()

    def _ask_for(self, recipe: Recipe, client: Client) -> None:
        """Leaves the recipe's variables for the engine, which takes them before its next step."""
        names = self._live_settings()
        if not names:
            raise ChangeRefused("the server cannot change its settings while it runs")
        if not client.empty_cache():
            raise ChangeRefused("the server would not empty its prefix cache, so it would remember the prompts")
        values = {name: text for name in names if (text := recipe.text(f"env.{name}")) is not None}
        launched = {name: None for name in names if self.recipe.text(f"env.{name}") is not None}
        request = json.dumps({"serial": self._measured, "settings": launched | values})
        for folder in self._server.run.status_folder.iterdir():
            write_atomically(folder / _CHANGES_FILE, request, 0o600)

    def _require_change_taken(self) -> None:
        for report in self._server.reports():
            live = report.get("live") or {}
            if live.get("serial") != self._measured or live.get("refused"):
                why = live.get("refused") or "it did not look"
                raise ChangeRefused(f"rank {report.get('rank')} did not change its settings: {why}")


def api_key_of(recipe: Recipe) -> str | None:
    """The API key that the recipe's server or router asks for, if any."""
    key = (cluster.router_recipe(recipe) if recipe.has_router else recipe).get("args.api-key")
    return key and (key.secret.reveal() if key.secret else key.text)
