"""Markdown in which a user's text stays text."""

import re
from collections.abc import Iterable, Sequence


def text(plain: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~@#!$])", r"\\\1", " ".join(plain.split()))


def code(plain: str | None) -> str:
    """For a table's cell."""
    if plain is None:
        return "-"
    inner = plain.replace("\r", "\\r").replace("\n", "\\n").replace("|", "\\|") or '""'
    fence = "`" * (1 + max(map(len, re.findall("`+", inner)), default=0))
    return f"{fence} {inner} {fence}" if "`" in inner else f"`{inner}`"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (headings, ["---"] * len(headings), *rows))
