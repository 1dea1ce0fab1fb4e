"""The command `lsgctl upgrade`."""

import sys
from typing import Annotated

import typer

from lsgctl.catalog import EngineRef
from lsgctl.cli import options
from lsgctl.cli.diff import show
from lsgctl.cli.output import say
from lsgctl.diff import Comparison
from lsgctl.lint import lint
from lsgctl.paths import relative_path
from lsgctl.recipe import select
from lsgctl.recipe.naming import engine_spelling
from lsgctl.terminal import printable
from lsgctl.upgrade import Upgrade, refuse_variants


def command(
    recipe: options.RecipeArgument,
    to: Annotated[str, options.engine_option("--to", "The new release, such as sglang@1.0.1.")],
    pin_defaults: Annotated[
        bool | None,
        typer.Option(
            "--pin-defaults/--no-pin-defaults",
            help="Pin the old value of each default that changes. Without either flag, it asks.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", "--write", help="Write without asking.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the change, and write nothing.")] = False,
) -> None:
    """Move a recipe to another engine release: show the change, then write it, with comments and layout kept."""
    selection = select(recipe)
    refuse_variants(selection.variants)
    upgrade = Upgrade(selection.path, EngineRef.parse(to))
    show(Comparison(upgrade.changes()))
    for note in dict.fromkeys(upgrade.notes):
        say(note)
    if moved := upgrade.moved_defaults():
        earlier = ", ".join(f"{engine_spelling(key)}={value}" for key, value in moved.items())
        if pin_defaults or (
            pin_defaults is None and not (yes or dry_run) and sys.stdin.isatty() and _confirm(f"Pin {earlier}?")
        ):
            upgrade.pin_defaults()
        else:
            say(f"--pin-defaults would keep {earlier}")
    if not (patch := upgrade.file.patch()):
        say("There is nothing to change.")
        return
    print(printable(patch), flush=True)
    for problem in lint(upgrade.file.recipe()):
        if problem.severity == "error":
            say(f"left for you to fix: {problem.message}")
    if not dry_run and (yes or _confirm(f"Write {relative_path(selection.path)}?")):
        upgrade.file.write()
        say(f"Wrote {relative_path(selection.path)}.")
    else:
        say("Nothing was written. --yes writes it.")


def _confirm(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
