"""What one run of lint found, with each problem once however many recipes and variants share it."""

import os
from dataclasses import dataclass, field, replace
from functools import cache

from lsgctl.problem import Problem
from lsgctl.recipe import Selection


@dataclass(eq=False)
class Finding:
    """One problem, as it was first met, and where else it was met."""

    first: Problem
    variants: tuple[str, ...]  # Empty if some recipe has the problem without a variant.
    files: set[str] = field(default_factory=set)  # The linted files that led to the problem.
    releases: dict[str, None] = field(default_factory=dict)  # The releases that its messages name, in order.
    is_of_reading: bool = False  # Whether it is an error that keeps a file from being read in full.

    @property
    def problem(self) -> Problem:
        """The problem to report. Its message names the variant that it needs, and the further releases that have it."""
        _, *others = self.releases or [""]
        variant = f" (in variant {','.join(self.variants)})" if self.variants else ""
        more = variant + (f" (also on {', '.join(others)})" if others else "")
        return replace(self.first, message=self.first.message + more) if more else self.first


class Findings:
    """The findings of a run, and the files that it linted."""

    def __init__(self) -> None:
        self.linted: set[Selection] = set()
        self._by_identity: dict[tuple[object, ...], Finding] = {}
        self._real_path = cache(os.path.realpath)

    def add(
        self, problem: Problem, file: str, variants: tuple[str, ...] = (), release: str = "", of_reading: bool = False
    ) -> None:
        """Records a problem that linting `file` led to. Messages that differ only in the `release` are one problem."""
        place = problem.location._replace(file=self._real_path(problem.location.file))
        words = problem.message.replace(release, "", 1)
        found = self._by_identity.setdefault((place, problem.severity, problem.rule, words), Finding(problem, variants))
        found.files.add(file)
        found.is_of_reading |= of_reading and problem.severity == "error"
        if not variants:
            found.variants = ()
        if words != problem.message:
            found.releases[release] = None

    def by_place(self) -> list[Finding]:
        """The findings, sorted by file, line and column."""
        return sorted(self._by_identity.values(), key=lambda finding: finding.first.location)

    def problems(self) -> list[Problem]:
        """The problems to report, sorted by place."""
        return [finding.problem for finding in self.by_place()]
