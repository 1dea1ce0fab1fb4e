"""The gates of schema/gates.yaml: settings that do nothing unless another one turns their feature on."""

from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from lsgctl.expressions.facts import Facts, compiled
from lsgctl.files import read_data
from lsgctl.paths import SCHEMA_DIR


class Gate(NamedTuple):
    """Settings, given as glob patterns, that do nothing unless `condition` holds. `needs` says the
    condition in words.
    """

    patterns: list[str]
    condition: str
    needs: str


def closed_gate(key: str, facts: Facts) -> Gate | None:
    """The gate that keeps this setting from having any effect in the recipe, if there is one."""
    return next((gate for gate in _gates_of(key) if facts.holds(compiled(gate.condition)) is False), None)


@cache
def _gates() -> list[Gate]:
    return [
        Gate(entry["settings"], entry["if"], entry["needs"]) for entry in read_data(SCHEMA_DIR / "gates.yaml")["gates"]
    ]


@cache
def _gates_of(key: str) -> list[Gate]:
    return [gate for gate in _gates() if any(_matches(key, pattern) for pattern in gate.patterns)]


def _matches(key: str, pattern: str) -> bool:
    # fnmatch compiles a pattern on first use, which is slow. Comparing the fixed start first spares nearly all of them.
    return key.startswith(pattern.partition("*")[0].partition("[")[0]) and fnmatchcase(key, pattern)
