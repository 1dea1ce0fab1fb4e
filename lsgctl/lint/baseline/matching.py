"""Sorts a run's findings into those that a baseline accepts and those that are new."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from lsgctl.lint.baseline.file import Baseline, Entry
from lsgctl.lint.baseline.keys import keys_by_place
from lsgctl.lint.findings import Finding
from lsgctl.lint.rules import trust
from lsgctl.problem import COMMAND_LINE

_WHOLE_FILE = "."


class Match(NamedTuple):
    """How a baseline's entries and a run's findings meet."""

    used: Counter[Entry]  # The entries that stand for a problem of this run.
    unused: Counter[Entry]
    new: dict[Entry, list[Finding]]  # All findings of each kind that has more of them than the baseline accepts.


def can_be_accepted(finding: Finding) -> bool:
    """Whether a baseline may hide the finding.

    Notes fail nothing, and an error in reading a file hides the file's other problems. A baseline comes with the
    recipes, so it cannot vouch for an untrusted setting.
    """
    problem = finding.first
    is_barred = problem.severity == "note" or finding.is_of_reading or problem.rule == trust.RULE
    return not is_barred and problem.location.file != COMMAND_LINE.file


def by_entry(findings: Iterable[Finding], baseline: Baseline) -> dict[Entry, list[Finding]]:
    """The findings that a baseline may hide, by the entry that would stand for each."""
    keys_of, name_of = cache(keys_by_place), cache(baseline.name_of)
    groups: dict[Entry, list[Finding]] = {}
    for finding in filter(can_be_accepted, findings):
        problem, file = finding.first, finding.first.location.file
        key = keys_of(file).get(problem.location) or _WHOLE_FILE
        groups.setdefault(Entry(name_of(file), key, problem.rule, problem.severity == "error"), []).append(finding)
    return groups


def match(groups: dict[Entry, list[Finding]], accepted: Counter[Entry]) -> Match:
    """Lets each entry accept one finding. An entry for an error also accepts a warning, but not the reverse."""
    unused, new = accepted.copy(), {}
    for entry in sorted(groups, key=lambda entry: not entry.is_error):
        lacking = len(groups[entry])
        for offered in dict.fromkeys((entry, entry._replace(is_error=True))):
            taken = min(lacking, unused[offered])
            unused[offered] -= taken
            lacking -= taken
        if lacking:
            new[entry] = groups[entry]
    return Match(accepted - unused, +unused, new)
