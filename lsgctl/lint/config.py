"""A repository's .lsgctl.yaml, which sets the severities of rules and names the baseline for all its recipes."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from lsgctl.errors import RecipeError
from lsgctl.lint.rules import trust
from lsgctl.problem import Problem, Severity, did_you_mean
from lsgctl.recipe import Library

_NAMES = (".lsgctl.yaml", ".lsgctl.yml")


class Config(NamedTuple):
    """The severities by rule, what is wrong with the file that gives them, and the baseline that it names."""

    severities: Mapping[str, Severity | Literal["off"]] = {}
    problems: tuple[Problem, ...] = ()
    baseline: str | None = None  # Absolute.

    def apply(self, problems: Iterable[Problem], of_reading: Iterable[Problem] = ()) -> list[Problem]:
        """The problems at their configured severities. An error from reading the recipe always stays an error."""
        errors = {problem for problem in of_reading if problem.severity == "error"}
        result = []
        for problem in problems:
            severity = self.severities.get(problem.rule, problem.severity)
            if severity == problem.severity or problem in errors:
                result.append(problem)
            elif severity != "off":
                result.append(replace(problem, severity=severity))
        return result


def config_near(folder: str, library: Library) -> Config:
    """The config file that is nearest at or above the folder, within its git repository. It is empty if none is."""
    if not (path := library.find_above(_NAMES, folder)):
        return Config()
    try:
        document = library.read(path, "config")
    except RecipeError as error:
        return Config(problems=tuple(error.problems))
    from lsgctl.lint.rulebook import rules

    given = document.block.get("rules", {})
    severities, problems = {}, list(document.problems)
    for rule, severity in given.items():
        if rule not in rules():
            message = f"{os.path.basename(path)} names {rule}, which is not a rule"
            problems.append(
                Problem(given.key_at[rule], "warning", "unknown-rule", message, did_you_mean(rule, rules()))
            )
        elif rule == trust.RULE and severity in ("off", "note"):
            # The config file comes with the recipes, so it deserves no more trust than they do.
            hint = "allow each setting with --allow, or in the site file"
            problems.append(Problem(given.at(rule), "warning", rule, f"a repository cannot silence {rule}", hint))
        else:
            severities[rule] = severity
    name = document.block.get("baseline")
    return Config(severities, tuple(problems), name and os.path.normpath(os.path.join(document.folder, name)))
