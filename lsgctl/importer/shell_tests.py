"""Evaluates the shell's `[ ... ]` and `[[ ... ]]`, where that needs no file and no command."""

import operator
from fnmatch import fnmatchcase

from lsgctl.importer.found import Text

_NUMERIC = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}


def holds(words: list[Text], patterns: bool) -> bool | None:
    """Whether the test is true, or None if that cannot be known. With `patterns`, the right side of == is a glob."""
    if "(" in words:
        return None
    for connectives, decisive in ((("||", "-o"), True), (("&&", "-a"), False)):
        if at := next((at for at, word in enumerate(words) if word in connectives and at), None):
            sides = holds(words[:at], patterns), holds(words[at + 1 :], patterns)
            return decisive if decisive in sides else None if None in sides else not decisive
    match words:
        case ["!", *rest] if rest:
            return None if (inner := holds(rest, patterns)) is None else not inner
        case [str(word)] | ["-n", str(word)]:
            return word != ""
        case ["-z", str(word)]:
            return word == ""
        case [str(left), "=" | "==" | "!=" as relation, str(right)]:
            return (fnmatchcase(left, right) if patterns else left == right) == (relation != "!=")
        case [str(left), str(relation), str(right)] if relation in _NUMERIC and left.isdecimal() and right.isdecimal():
            return bool(_NUMERIC[relation](int(left), int(right)))
    return None
