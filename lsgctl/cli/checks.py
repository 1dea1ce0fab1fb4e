"""Lints a recipe before a command launches or exports it."""

import sys
from collections.abc import Sequence

from lsgctl.errors import LsgctlError
from lsgctl.lint import lint, report
from lsgctl.recipe import Recipe


def check_lint(recipes: Sequence[Recipe], check: bool = True, strict: bool = False) -> None:
    """Prints the recipes' errors and warnings. With `check`, an error stops the command, and with
    `strict` a warning.
    """
    problems = list(
        dict.fromkeys(problem for recipe in recipes for problem in lint(recipe) if problem.severity != "note")
    )
    if problems:
        print(report.as_text(problems, colour=sys.stderr.isatty()), file=sys.stderr)
    if check and any(strict or problem.severity == "error" for problem in problems):
        raise LsgctlError(
            f"{recipes[0].label} does not pass lint",
            hint="fix the problems above, or list a rule under `waive` with the reason",
        )
