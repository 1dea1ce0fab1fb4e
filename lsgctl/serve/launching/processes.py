"""The processes that a `serve` starts on this host."""

import math
import sys
from typing import NamedTuple

from lsgctl import cluster, placement
from lsgctl.catalog.engines import Plugin
from lsgctl.cluster import Peer
from lsgctl.recipe import Recipe
from lsgctl.recipe.engine_use import plugin_of
from lsgctl.recipe.resolving.launch_settings import with_defaults, with_settings
from lsgctl.render import Launch, render
from lsgctl.serve import network

_FOR_EVER = 365 * 24 * 3600


class Options(NamedTuple):
    """How to launch, beyond what the recipe says. Each field is the option of `lsgctl serve` with that name.

    `peers` holds --prefill, --decode and --worker. `is_arm` marks a server that `ab`, `bench` or `tune` starts.
    """

    python: str | None = None
    node_rank: int | None = None
    dist_init_addr: str | None = None
    role: str | None = None
    peers: tuple[Peer, ...] = ()
    check: bool = True
    start_timeout: float | None = None
    drain_timeout: float = 30
    verbose: bool = False
    replica: int | None = None
    is_arm: bool = False


class Process(NamedTuple):
    """One server or router to start, with the recipe that it was rendered from."""

    recipe: Recipe
    launch: Launch
    peers: tuple[Peer, ...] = ()  # A router's workers.

    @property
    def name(self) -> str:
        """The process's name in messages: its role, or just `server`."""
        return self.recipe.role or "server"

    @property
    def is_router(self) -> bool:
        """Whether the process is the router, which starts only when its workers are ready."""
        return self.recipe.role == "router"

    @property
    def plugin(self) -> Plugin | None:
        """The plugin that the process loads, if any."""
        return plugin_of(self.recipe)

    @property
    def python(self) -> str:
        """The interpreter that the process runs in."""
        return self.launch.command[0]

    @property
    def rank(self) -> int:
        """The process's node rank, from 0."""
        return self.recipe.number("args.node-rank", 0)

    @property
    def url(self) -> str:
        """Where a client on this host reaches the process."""
        return cluster.url_of(self.recipe, cluster.local_address(self.recipe))


def plan(recipe: Recipe, options: Options) -> list[Process]:
    """The processes to start, in order. The last is the one that clients talk to."""
    python = options.python or recipe.python or sys.executable
    if options.role == "router":
        router = cluster.role_recipe(recipe, "router")
        cluster.require_peers(recipe, options.peers)
        return [_router(router, options.peers, python, options.start_timeout)]
    if recipe.has_router and not options.role and options.replica is None:
        placed = placement.on_one_host(recipe)
        workers = [_server(each.sharing_a_host(), python) for each in placed.workers]
        return [*workers, _router(cluster.router_recipe(recipe), placed.local_peers(), python, options.start_timeout)]
    own = placement.chosen_server(recipe, options.role, options.replica)
    own = cluster.for_rank(own, options.node_rank, options.dist_init_addr)
    if ranks_share_this_host(own):
        # Every node listens on --port for health checks, so nodes that share a host need different ports.
        own = with_settings(own, {"args.port": cluster.port_of(own) + own.number("args.node-rank", 0)})
    return [_server(own, python)]


def ranks_share_this_host(recipe: Recipe) -> bool:
    """Whether the recipe has several nodes that meet on loopback, and so must all be on this host."""
    address = recipe.text("args.dist-init-addr") or ""
    return cluster.nodes_of(recipe) > 1 and cluster.is_loopback(address.rpartition(":")[0])


def _server(recipe: Recipe, python: str) -> Process:
    recipe = with_defaults(recipe, {"args.host": network.LOOPBACK})
    return Process(recipe, render(recipe, python))


def _router(recipe: Recipe, peers: tuple[Peer, ...], python: str, start_timeout: float | None) -> Process:
    patience = math.ceil(min(start_timeout or _FOR_EVER, _FOR_EVER))
    recipe = with_defaults(cluster.with_router_defaults(recipe), cluster.router_patience(patience))
    return Process(recipe, cluster.router_launch(recipe, peers, python), peers)
