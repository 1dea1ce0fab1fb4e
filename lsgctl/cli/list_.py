"""The command `lsgctl list`."""

import os
import sys
from collections import Counter
from typing import Annotated, Any

import typer

from lsgctl import listing
from lsgctl.cli import options
from lsgctl.cli.output import print_json
from lsgctl.cli.tables import print_table
from lsgctl.errors import UsageError
from lsgctl.host import detect
from lsgctl.paths import RECIPES_DIR, relative_path
from lsgctl.recipe import Overrides, Recipe


def command(
    folder: Annotated[
        str | None, typer.Argument(metavar="[FOLDER]", help="A folder of recipes. Default: the bundled library.")
    ] = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="TEXT", help="List only recipes whose model's name contains this.")
    ] = None,
    gpu: Annotated[
        str | None, typer.Option("--gpu", metavar="NAME", help="List only recipes for this GPU, or for `none`.")
    ] = None,
    fits: Annotated[bool, typer.Option("--fits", help="List only recipes that fit this machine.")] = False,
    format_: options.FormatOption = options.TextOrJson.text,
) -> None:
    """List recipes, by model, GPU or what fits this machine."""
    if folder and not os.path.isdir(folder):
        raise UsageError(f"{folder} is not a folder", hint="--model and --gpu filter the bundled library")
    host = detect() if fits else None
    rows = []
    for resolution in listing.recipes_in(folder or str(RECIPES_DIR), Overrides()):
        if (recipe := resolution.recipe) is None:
            print(resolution.problems[-1], file=sys.stderr)
        elif (
            (not model or listing.has_model(recipe, model))
            and (not gpu or listing.has_gpu(recipe, gpu))
            and (not host or listing.fits(recipe, host))
        ):
            rows.append(_row(recipe, relative_path(recipe.path) if folder else recipe.name))
    if format_ is options.TextOrJson.json:
        print_json(rows)
        return
    cells = (
        (row["name"], row["engine"], row["hardware"], row["status"], ", ".join(row["variants"]) or None) for row in rows
    )
    print_table(("RECIPE", "ENGINE", "HARDWARE", "STATUS", "VARIANTS"), cells)


def _row(recipe: Recipe, name: str) -> dict[str, Any]:
    hardware = recipe.hardware
    cards = Counter(hardware.gpu) if len(hardware.gpu) > 1 else dict.fromkeys(hardware.gpu, hardware.gpus or 1)
    described = " + ".join(f"{count}x {gpu}" for gpu, count in cards.items()) or "any"
    described = "no GPU" if recipe.text("args.device") == "cpu" else described
    return {
        "name": name,
        "description": recipe.description,
        "engine": str(recipe.engine),
        "model": recipe.model.name or recipe.model.checkpoint,
        "hardware": described + (f", {hardware.nodes} nodes" if hardware.nodes > 1 else ""),
        "gpu": list(dict.fromkeys(hardware.gpu)),
        "status": recipe.status,
        "source": list(recipe.source),
        "variants": list(recipe.available_variants),
        "path": str(recipe.path),
    }
