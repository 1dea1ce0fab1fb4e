from enum import StrEnum
from typing import Annotated

import typer

from lsgctl import cluster
from lsgctl.cli import options
from lsgctl.errors import UsageError
from lsgctl.recipe import load
from lsgctl.recipe.writing.standalone import standalone_text
from lsgctl.render import render


class Format(StrEnum):
    shell = "shell"
    json = "json"
    yaml = "yaml"


def command(
    recipe: options.RecipeArgument,
    format_: Annotated[Format, typer.Option("--format", help="yaml is the recipe as one file.")] = Format.shell,
    set_: options.SetOption = None,
    unset: options.UnsetOption = None,
    engine: options.EngineOption = None,
    model: options.ModelOption = None,
    hardware: options.HardwareOption = None,
    site: options.SiteOption = None,
    python: options.PythonOption = None,
    node_rank: options.NodeRankOption = None,
    dist_init_addr: options.DistInitAddrOption = None,
    role: options.RoleOption = None,
    prefill: options.PrefillOption = None,
    decode: options.DecodeOption = None,
) -> None:
    """Print the environment and command that a recipe launches, whether or not it passes lint."""
    resolved = load(recipe, options.overrides(set_, unset, engine, model, hardware, site))
    options.print_problems(resolved)
    if format_ is Format.yaml:
        print(standalone_text(resolved), end="")
        return
    if resolved.roles and not role:
        raise UsageError("the recipe has several roles", hint="choose one with --role prefill, decode or router")
    own = cluster.role_recipe(resolved, role) if role else resolved
    if role == "router":
        launch = cluster.router_launch(own, options.peers(prefill, decode), python)
    else:
        launch = render(cluster.for_rank(own, node_rank, dist_init_addr), python)
    if format_ is Format.json:
        options.print_json(launch.as_json())
    else:
        print(launch.as_shell())
