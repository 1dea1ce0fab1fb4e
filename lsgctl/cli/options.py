"""The arguments and options that every command on a recipe shares."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lsgctl.errors import LsgctlError, UsageError
from lsgctl.files import write_atomically
from lsgctl.paths import default_site_file
from lsgctl.recipe import Overrides, Recipe

if TYPE_CHECKING:
    from lsgctl.cluster import Peer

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
PythonOption = Annotated[
    str | None, typer.Option("--python", metavar="PATH", help="The interpreter that has the engine.")
]
NodeRankOption = Annotated[
    int | None, typer.Option("--node-rank", metavar="N", help="Which node of a recipe with several this is.")
]
DistInitAddrOption = Annotated[
    str | None, typer.Option("--dist-init-addr", metavar="HOST[:PORT]", help="Where the nodes meet: node 0's address.")
]
RoleOption = Annotated[str | None, typer.Option("--role", metavar="ROLE", help="Only prefill, decode or router.")]
PrefillOption = Annotated[
    list[str] | None,
    typer.Option("--prefill", metavar="URL[,PORT]", help="For the router: a prefill server and its bootstrap port."),
]
DecodeOption = Annotated[
    list[str] | None, typer.Option("--decode", metavar="URL", help="For the router: a decode server.")
]
RunArgument = Annotated[
    str | None, typer.Argument(metavar="[SERVER]", help="Its id, recipe or port. Optional if only one is running.")
]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]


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


def peers(prefill: list[str] | None, decode: list[str] | None) -> "tuple[Peer, ...]":
    from lsgctl.cluster import Peer

    found = []
    for role, given in (("prefill", prefill), ("decode", decode)):
        for url, _, port in (text.partition(",") for text in given or ()):
            if "://" not in url or (port and not port.isdigit()):
                raise UsageError(f"--{role} takes a URL such as http://HOST:30000, not {url}")
            found.append(Peer(role, url, *[int(port)] if port else []))
    return tuple(found)


def write_new(path: Path, text: str, force: bool, mode: int | None = None) -> None:
    """Never replaces other content unasked."""
    if path.is_file() and not force and path.read_bytes() != text.encode():
        raise LsgctlError(f"{path} exists, with other content", hint="--force replaces it")
    write_atomically(path, text, mode)
    print(f"Wrote {path}.", file=sys.stderr)


def print_json(data: object) -> None:
    import json

    print(json.dumps(data, indent=2))


def print_problems(recipe: Recipe) -> None:
    """What resolving noticed, such as an overridden pin, for the commands that do not lint."""
    for problem in recipe.problems:
        if problem.rule not in recipe.waivers:
            print(problem, file=sys.stderr)
