"""The variables that a server gets: the shell's, then what a launch needs, then the recipe's."""

from collections.abc import Mapping
from pathlib import Path

from lsgctl import cluster
from lsgctl.lint.rules.names import OWN_PREFIXES
from lsgctl.recipe import Recipe
from lsgctl.recipe.secrets import SECRET_NAME, is_sensitive
from lsgctl.serve import network
from lsgctl.serve.plan import Process, ranks_share_this_host

# These tell the bundled engine what lsgctl wants of it, so only lsgctl sets them.
_PLUMBING = ("LSG_ENGINE", "LSG_CPU_SHIM", "LSG_STATUS_DIR")
_SHORTEST_INHERITED_SECRET = 8


def environment(process: Process, shell: Mapping[str, str], status_folder: Path) -> tuple[dict[str, str], list[str]]:
    """The whole environment and the argv, with the secrets in them."""
    own, argv = process.launch.reveal(shell)
    env = {**launch_variables(process.recipe), **{k: v for k, v in shell.items() if k not in _PLUMBING}, **own}
    # A proxy would capture SGLang's warm-up request, and the server would exit.
    exempt = [
        *env.get("no_proxy", env.get("NO_PROXY", "")).split(","),
        "localhost",
        "127.0.0.1",
        "::1",
        cluster.listen_address(process.recipe),
    ]
    env["no_proxy"] = env["NO_PROXY"] = ",".join(dict.fromkeys(filter(None, exempt)))
    if process.is_hybrid:
        env["LSG_STATUS_DIR"] = str(status_folder)
    return env, argv


def launch_variables(recipe: Recipe) -> dict[str, str]:
    """What any launch needs beyond the recipe, unless that or the shell says otherwise."""
    needs_shim = recipe.text("args.device") == "cpu" and recipe.engine.name != "hybrid"
    return {"PYTHONUNBUFFERED": "1", **_loopback(recipe), **({"LSG_CPU_SHIM": "1"} if needs_shim else {})}


def inherited(process: Process, shell: Mapping[str, str]) -> dict[str, str]:
    """The engine's variables that reach it from the shell and change the launch."""
    catalog, usual = process.recipe.catalog, _loopback(process.recipe)
    holders = {secret.ref for secret in process.launch.secrets}

    def changes(name: str, value: str) -> bool:
        default = catalog.default(f"env.{name}")
        return value != usual.get(name, default.text if default else None)

    return {
        name: value
        for name, value in sorted(shell.items())
        if name.startswith(OWN_PREFIXES)
        and name not in (*_PLUMBING, *process.launch.env, *holders)
        and changes(name, value)
    }


def secrets(process: Process, shell: Mapping[str, str]) -> list[str]:
    recipe = process.recipe
    literal = [each.text for each in recipe.settings.values() if not each.secret and is_sensitive(each, recipe.catalog)]
    from_shell = [v for name, v in shell.items() if SECRET_NAME.search(name) and len(v) >= _SHORTEST_INHERITED_SECRET]
    return [*(secret.reveal(shell) for secret in process.launch.secrets), *literal, *from_shell]


def _loopback(recipe: Recipe) -> dict[str, str]:
    """Keeps SGLang from looking for an outside address, unless another host has to reach it."""
    has_remote_ranks = cluster.nodes_of(recipe) > 1 and not ranks_share_this_host(recipe)
    has_remote_peers = recipe.text("args.disaggregation-mode", "null") != "null" and not network.is_loopback(
        cluster.listen_address(recipe)
    )
    return (
        {} if has_remote_ranks or has_remote_peers else {"SGLANG_HOST_IP": network.LOOPBACK, "GLOO_SOCKET_IFNAME": "lo"}
    )
