"""The arguments and options that every command on a recipe shares."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lsgctl.paths import default_site_file
from lsgctl.recipe import Overrides, Recipe

RecipeArgument = Annotated[
    str, typer.Argument(metavar="RECIPE", help="A path or a bundled recipe's name, then optionally :VARIANT,VARIANT.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Set a value, such as args.port=30001. Repeatable."),
]
UnsetOption = Annotated[
    list[str] | None, typer.Option("--unset", metavar="SETTING", help="Drop env.NAME or args.flag-name. Repeatable.")
]
EngineOption = Annotated[
    str | None, typer.Option("--engine", metavar="ENGINE", help="Use this engine, such as sglang@0.5.23.")
]
ModelOption = Annotated[
    str | None, typer.Option("--model", metavar="MODEL", help="Use this model layer, checkpoint path or hub id.")
]
HardwareOption = Annotated[
    str | None, typer.Option("--hardware", metavar="HARDWARE", help="Use this hardware layer, or auto for this host.")
]
SiteOption = Annotated[Path | None, typer.Option("--site", metavar="FILE", help="Apply this site file.")]


class TextOrJson(StrEnum):
    text = "text"
    json = "json"


FormatOption = Annotated[TextOrJson, typer.Option("--format", help="Output format.")]


def overrides(
    set_: list[str] | None = None,
    unset: list[str] | None = None,
    engine: str | None = None,
    model: str | None = None,
    hardware: str | None = None,
    site: Path | None = None,
    *,
    default_site: bool = True,
) -> Overrides:
    """The shared options as one value. Without `default_site`, the user's own site file is left out."""
    site = site or (default_site_file() if default_site else None)
    return Overrides(tuple(set_ or ()), tuple(unset or ()), engine, model, hardware, site)


def print_json(data: object) -> None:
    import json

    print(json.dumps(data, indent=2))


def print_problems(recipe: Recipe) -> None:
    """What resolving noticed, such as an overridden pin, for the commands that do not lint."""
    for problem in recipe.problems:
        if problem.rule not in recipe.waivers:
            print(problem, file=sys.stderr)
