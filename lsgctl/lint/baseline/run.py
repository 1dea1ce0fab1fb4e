"""Applies the baselines to a run of lint, after updating them if that is asked."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from lsgctl.errors import LsgctlError, RecipeError
from lsgctl.lint.baseline.file import Baseline, Entry, baseline_for, read_baseline, write_baseline
from lsgctl.lint.baseline.matching import by_entry, can_be_accepted, match
from lsgctl.lint.config import config_near
from lsgctl.lint.findings import Finding, Findings
from lsgctl.paths import relative_path
from lsgctl.problem import Problem
from lsgctl.recipe import Library

STALE = "stale-baseline"


class Request(NamedTuple):
    """What to do with baselines. `update` accepts the new problems, and both it and `prune` drop the stale entries."""

    action: Literal["check", "update", "prune"] = "check"
    path: Path | None = None  # The one baseline for all files, in place of those that are found.
    recipes_as_written: bool = True  # False if the command line changes the recipes, so that no entry is stale.
    rules_not_run: Collection[str] = ()


@dataclass
class Outcome:
    """The problems that are left to report, the number that baselines hid, and a line for each baseline written."""

    problems: list[Problem] = field(default_factory=list)
    accepted: int = 0
    written: list[str] = field(default_factory=list)


def apply_baselines(findings: Findings, request: Request) -> Outcome:
    """Hides each finding that the baselines of all the files that led to it accept."""
    library, outcome, everything = Library(), Outcome(), findings.by_place()
    paths = _baselines_of_files(findings, request, library)
    if request.action == "prune" and paths and not any(paths.values()):
        raise LsgctlError("there is no baseline to prune", hint="--update-baseline writes one")
    shown = {each: each.problem for each in everything if not all(map(paths.get, each.files))}
    compared: set[Finding] = set()
    for path, a_file in {path: file for file, path in sorted(paths.items()) if path}.items():
        try:
            is_new = request.action == "update" and not os.path.lexists(path)
            baseline = Baseline(path, {}) if is_new else read_baseline(path, library)
        except RecipeError as error:
            outcome.problems += error.problems  # Without the findings, since the accepted ones would bury the cause.
            continue
        own = [each for each in everything if path in map(paths.get, each.files)]
        groups = by_entry(own, baseline)
        used, unused, new = match(groups, baseline.counts)
        stale = _stale(unused, baseline, findings, request, library)
        if request.action == "check":
            outcome.problems += config_near(os.path.dirname(a_file), library).apply(_notes(stale, baseline))
        elif request.action == "prune":
            outcome.written.append(_rewrite(baseline, baseline.counts - stale))
        else:
            found, new = Counter({entry: len(group) for entry, group in groups.items()}), {}
            outcome.written.append(_rewrite(baseline, found + (unused - stale)))
        compared.update(own)
        shown |= {each: each.problem for each in own if not can_be_accepted(each)}
        for entry, group in new.items():
            shown |= {each: _as_new(each.problem, used[entry], len(group)) for each in group}
    outcome.accepted = len(compared - shown.keys())
    left = [*(shown[each] for each in everything if each in shown), *outcome.problems]
    outcome.problems = sorted(dict.fromkeys(left), key=lambda problem: problem.location)
    return outcome


def _baselines_of_files(findings: Findings, request: Request, library: Library) -> dict[str, str | None]:
    """The path of each linted file's baseline. The files of one folder share theirs."""
    files = {selection.path for selection in findings.linted}
    if request.path:
        return dict.fromkeys(files, os.path.abspath(request.path))
    samples = {os.path.dirname(file): file for file in files}
    by_folder = {folder: baseline_for(file, library, request.action == "update") for folder, file in samples.items()}
    return {file: by_folder[os.path.dirname(file)] for file in files}


def _stale(
    unused: Counter[Entry], baseline: Baseline, findings: Findings, request: Request, library: Library
) -> Counter[Entry]:
    looked_for = Counter({entry: count for entry, count in unused.items() if entry.rule not in request.rules_not_run})
    if not (looked_for and request.recipes_as_written):
        return Counter()
    from lsgctl.lint.baseline.stale import stale_entries

    return stale_entries(looked_for, baseline, findings, library)


def _rewrite(baseline: Baseline, entries: Counter[Entry]) -> str:
    """Writes the baseline unless nothing changes, and returns a line that says what changed."""
    before = baseline.counts
    if entries != before or not os.path.lexists(baseline.path):
        write_baseline(baseline.path, entries)
    changes = f"{(entries - before).total()} added, {(before - entries).total()} dropped"
    return f"{relative_path(baseline.path)}: {changes}, {entries.total()} accepted in all"


def _as_new(problem: Problem, accepted: int, found: int) -> Problem:
    """Like problems at one key cannot be told apart, so all are reported if there are more than before."""
    if not accepted:
        return problem
    return replace(problem, message=f"{problem.message} (the baseline accepts {accepted} of the {found} at this key)")


def _notes(stale: Counter[Entry], baseline: Baseline) -> Iterator[Problem]:
    for entry, count in stale.items():
        message = f"the baseline accepts a problem that {entry.file} no longer has: {entry.rule} at {entry.key}"
        hint = "run lint with --prune-baseline, so that the problem cannot return unseen"
        yield from (Problem(place, "note", STALE, message, hint) for place in baseline.entries[entry][-count:])
