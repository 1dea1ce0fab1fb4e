"""The servers that one recipe stands for: ranks across nodes, and prefill and decode roles behind a router."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lsgctl.errors import UsageError
from lsgctl.recipe import Recipe
from lsgctl.recipe.resolving.launch_settings import with_defaults, with_settings
from lsgctl.render import Launch, render

DEFAULT_PORT = 30000
DIST_PORT = 20000
BOOTSTRAP_PORT = 8998
WORKER_ROLES = ("prefill", "decode")
ROUTER_MODULE = "sglang_router.launch_router"
# SGLang takes several ports after --dist-init-addr's, so neighbours on one host keep their distance.
_PORT_STEP = 10


class Peer(NamedTuple):
    """A worker as the router reaches it."""

    role: str
    url: str
    bootstrap_port: int = BOOTSTRAP_PORT


def nodes_of(recipe: Recipe) -> int:
    return max(1, recipe.number("args.nnodes", 1))


def ranks_on_node(recipe: Recipe) -> int:
    replicas = 1 if recipe.is_on("args.enable-dp-attention") else recipe.number("args.dp-size", 1)
    ranks = recipe.number("args.tp-size", 1) * recipe.number("args.pp-size", 1) * replicas
    return max(1, ranks // max(1, recipe.number("args.nnodes", 1)))


def port_of(recipe: Recipe) -> int:
    return recipe.number("args.port", DEFAULT_PORT)


def listen_address(recipe: Recipe) -> str:
    return recipe.text("args.host") or "127.0.0.1"


def for_rank(recipe: Recipe, rank: int | None = None, address: str | None = None) -> Recipe:
    """One node's server. `address` is rank 0's HOST or HOST:PORT; without one, the ranks meet on loopback."""
    nodes = nodes_of(recipe)
    if rank is not None and not 0 <= rank < nodes:
        raise UsageError(f"--node-rank {rank} is not one of the recipe's {nodes} node(s)", hint="set hardware.nodes")
    if nodes == 1:
        return recipe
    given: dict[str, str | int] = {} if rank is None else {"args.node-rank": rank}
    if address:
        has_port = address.rpartition(":")[2].isdigit() and ":" in address and not address.endswith("]")
        given["args.dist-init-addr"] = address if has_port else f"{address}:{DIST_PORT}"
    defaults: dict[str, str | int] = {"args.node-rank": 0, "args.dist-init-addr": f"127.0.0.1:{DIST_PORT}"}
    return with_defaults(with_settings(recipe, given), defaults)


def role_recipe(recipe: Recipe, role: str) -> Recipe:
    if role == "router" and recipe.roles:
        return router_recipe(recipe)
    if role not in recipe.roles:
        hint = "the roles are prefill, decode and router" if recipe.roles else "the recipe has no roles"
        raise UsageError(f"there is no role named {role}", hint=hint)
    return recipe.roles[role].recipe


def router_recipe(recipe: Recipe) -> Recipe:
    """The router takes the recipe's own address and key, since it is what clients talk to."""
    own = recipe.roles["router"].recipe if "router" in recipe.roles else replace(recipe, settings={}, role="router")
    shared = {key: recipe.settings[key] for key in ("args.host", "args.port", "args.api-key") if key in recipe.settings}
    router = replace(own, settings={**shared, **own.settings}, roles={})
    return with_defaults(router, {"args.host": listen_address(recipe), "args.port": port_of(recipe)})


def router_launch(router: Recipe, peers: Sequence[Peer], python: str | None = None) -> Launch:
    words = ["--pd-disaggregation"]
    for peer in peers:
        words += [f"--{peer.role}", peer.url, *[str(peer.bootstrap_port)] * (peer.role == "prefill")]
    own = render(router, python)
    return Launch(own.env, (*own.command[:2], ROUTER_MODULE), (*words, *own.args))


def workers_on_one_host(recipe: Recipe) -> list[Recipe]:
    """Every replica of both roles, each with ports and GPUs of its own."""
    workers: list[Recipe] = []
    next_gpu = 0
    for role in WORKER_ROLES:
        own = recipe.roles[role].recipe
        if nodes_of(own) > 1:
            raise UsageError(f"a {role} server spans several nodes", hint="start each with --role and --node-rank")
        has_own_port = port_of(own) != port_of(recipe)
        for replica in range(recipe.roles[role].replicas):
            port = port_of(own) + replica if has_own_port else port_of(recipe) + _PORT_STEP * (len(workers) + 1)
            placed: dict[str, str | int] = {"args.port": port}
            if role == "prefill":
                bootstrap = own.number("args.disaggregation-bootstrap-port", 0)
                placed["args.disaggregation-bootstrap-port"] = (
                    bootstrap + replica if bootstrap else port + _PORT_STEP // 2
                )
            if own.text("args.device") != "cpu":
                next_gpu = own.number("args.base-gpu-id", next_gpu) if replica == 0 else next_gpu
                placed["args.base-gpu-id"] = next_gpu
                next_gpu += ranks_on_node(own)
            workers.append(with_settings(own, placed))
    return workers


def peer_of(worker: Recipe, url: str) -> Peer:
    return Peer(worker.role or "", url, worker.number("args.disaggregation-bootstrap-port", BOOTSTRAP_PORT))
