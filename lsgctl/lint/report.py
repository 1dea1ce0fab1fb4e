"""Problems as text, JSON, GitHub annotations or SARIF."""

import json
import os
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from lsgctl.errors import RecipeError
from lsgctl.problem import COMMAND_LINE, Problem
from lsgctl.recipe.reading.library import read_text
from lsgctl.terminal import printable

_COLOURS = {"error": "31", "warning": "33", "note": "36"}
_WIDTH = 160
# Rules that another tool's file would break too. For these, a line is quoted only if the file states `schema`.
_OF_FORM = ("unknown-key", "schema", "yaml", "duplicate-key", "limit")


def as_text(problems: Sequence[Problem], colour: bool = False) -> str:
    """Each problem with the line that it is about, a mark under its column, and its hint. Secrets in the line are
    masked.
    """

    def paint(code: str, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    lines, lines_of = [], lru_cache(maxsize=16)(_lines)
    for problem in problems:
        severity = paint(f"1;{_COLOURS[problem.severity]}", problem.severity)
        lines.append(f"{paint('1', str(problem.location))}: {severity}: {printable(problem.message)} [{problem.rule}]")
        _, number, column = problem.location
        for source in lines_of(problem.location.file, problem.rule in _OF_FORM)[number - 1 : number]:
            start = max(0, column - _WIDTH // 2) if len(source) > _WIDTH else 0
            shown = printable(source[start : start + _WIDTH]).replace("\t", " ")
            caret = " " * (column - 1 - start) + paint(_COLOURS[problem.severity], "^")
            lines += [f"{number:>5} | {shown}", f"      | {caret}"]
        if problem.hint:
            lines.append(f"      = {printable(problem.hint)}")
    return "\n".join(lines)


def summary(problems: Sequence[Problem], files: int, accepted: int = 0) -> str:
    """The closing line, such as `2 errors, 1 note in 3 files`. `accepted` counts the problems that a baseline hid."""

    def counted(number: int, noun: str) -> str:
        return f"{number} {noun}" if number == 1 else f"{number} {noun}s"

    counts = Counter[str](problem.severity for problem in problems)
    found = ", ".join(counted(counts[severity], severity) for severity in _COLOURS if counts[severity])
    if accepted:
        return f"{found or 'no new problems'} in {counted(files, 'file')}; the baseline hides {accepted}"
    return f"{found or 'no problems'} in {counted(files, 'file')}"


def as_json(problems: Sequence[Problem]) -> str:
    """The problems as a list of {file, line, column, severity, rule, message}."""
    rows = [
        {
            **problem.location._asdict(),
            "severity": problem.severity,
            "rule": problem.rule,
            "message": _with_hint(problem),
        }
        for problem in problems
    ]
    return json.dumps(rows, indent=2)


def as_github(problems: Sequence[Problem]) -> str:
    """The problems as workflow commands, which GitHub Actions shows on the lines of a pull request."""

    def escaped(text: str, more: str = "") -> str:
        return re.sub(f"[%\r\n{more}]", lambda match: f"%{ord(match[0]):02X}", text)

    return "\n".join(
        f"::{'notice' if each.severity == 'note' else each.severity} file={escaped(each.location.file, ':,')},"
        f"line={each.location.line},col={each.location.column},title={each.rule}::{escaped(_with_hint(each))}"
        for each in problems
    )


def as_sarif(problems: Sequence[Problem]) -> str:
    """The problems as a SARIF 2.1.0 log, which code-scanning services read."""
    from lsgctl.lint.rulebook import rules

    def result(problem: Problem) -> dict[str, object]:
        file, line, column = problem.location
        place = {
            "artifactLocation": {"uri": ("file://" if os.path.isabs(file) else "") + quote(file)},
            "region": {"startLine": line, "startColumn": column},
        }
        message = {"text": _with_hint(problem)}
        return {
            "ruleId": problem.rule,
            "level": problem.severity,
            "message": message,
            "locations": [{"physicalLocation": place}],
        }

    described = [{"id": rule.name, "shortDescription": {"text": rule.summary}} for rule in rules().values()]
    run = {
        "tool": {"driver": {"name": "lsgctl", "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": list(map(result, problems)),
    }
    return json.dumps(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}, indent=2
    )


def _with_hint(problem: Problem) -> str:
    return f"{problem.message}; {problem.hint}" if problem.hint else problem.message


def _lines(file: str, needs_schema: bool) -> list[str]:
    """The lines that may be quoted. With `needs_schema`, there are none unless the file says that it is lsgctl's."""
    from lsgctl.recipe.excerpts import masked_lines
    from lsgctl.recipe.reading.recognition import is_ours, states_schema

    try:
        text = read_text(file) if file != COMMAND_LINE.file and os.path.isfile(file) else ""
    except RecipeError:
        return []
    return masked_lines(text) if (states_schema if needs_schema else is_ours)(text) else []
