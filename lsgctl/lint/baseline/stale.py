"""Tells an entry whose problem is gone from an entry whose problem this run did not look for."""

import os
from collections import Counter

from lsgctl.lint.baseline.file import Baseline, Entry
from lsgctl.lint.findings import Findings
from lsgctl.recipe import Library
from lsgctl.recipe.reading.selection import files_under, is_lsgctl_file, kind_of
from lsgctl.recipe.users import files_of, search_folder, users_of


def stale_entries(unused: Counter[Entry], baseline: Baseline, findings: Findings, library: Library) -> Counter[Entry]:
    """The unused entries whose file is gone, or was linted with every variant of every recipe that uses it."""
    if any(finding.is_of_reading for finding in findings.by_place()):
        return Counter()  # A recipe that could not be read may still have any of the problems.
    paths = {entry: baseline.path_of(entry.file) for entry in unused}
    existing = set(filter(os.path.exists, set(paths.values())))
    judged = _judged(existing, os.path.dirname(baseline.path), findings, library) if existing else set()
    return Counter({entry: unused[entry] for entry, path in paths.items() if path in judged or path not in existing})


def _judged(files: set[str], folder: str, findings: Findings, library: Library) -> set[str]:
    """The files among `files` in which the run would have found every problem."""
    whole = {selection.path for selection in findings.linted if not selection.variants}
    linted = set(map(os.path.realpath, whole))
    judged = files & linted
    # A run over all of a repository's recipes also judges the layers that lie outside the linted folder.
    roots = {folder, *(str(search_folder(path)) for path in {os.path.dirname(each): each for each in whole}.values())}
    unlinted = (path for root in roots for path in files_under(root) if os.path.realpath(path) not in linted)
    if not any(kind_of(path) == "recipe" and is_lsgctl_file(path) for path in unlinted):
        return judged | {path for path in files - linted if kind_of(path) != "recipe"}
    for user in users_of(judged, library, known=whole) if judged else ():
        judged -= files_of(user, library)
    return judged
