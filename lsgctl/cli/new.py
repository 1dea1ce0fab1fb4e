"""The command `lsgctl new`."""

from typing import Annotated

import typer

from lsgctl.cli import completion, options
from lsgctl.cli.checks import check_lint
from lsgctl.cli.output import print_or_write, say
from lsgctl.errors import UsageError
from lsgctl.lint.tool_parser import missing_tool_parser
from lsgctl.new.recipe import file_name, new_recipe


def command(
    name: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A checkpoint's folder, a hub id, a .gguf file, OWNER/REPO:QUANT or a file in models/.",
            autocompletion=completion.models,
        ),
    ],
    *,
    wishes: options.SizeOptions,
    changes: options.RecipeOptions,
    output: options.OutputOption = None,
    force: options.ForceOption = False,
) -> None:
    """Make a recipe for a model on this host, or on --hardware. Exits 1 if nothing fits, and says what would.

    Settings given with --set are written into the recipe, and the other choices allow for them.
    """
    if changes.model:
        raise UsageError("new takes the model as its argument, not with --model")
    made = new_recipe(name, wishes.with_changes(changes), str(output or file_name(name)), say)
    print_or_write(made.text, output, force)
    if missing := missing_tool_parser(made.recipe):
        say(missing)
    check_lint([made.recipe])
