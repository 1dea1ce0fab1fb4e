"""The checks of schema/constraints/, and the gates of schema/gates.yaml."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from lsgctl.catalog import Catalog
from lsgctl.catalog.engines import plugins, traits_of
from lsgctl.catalog.releases import in_range, position
from lsgctl.expressions.facts import Facts, compiled, key_of
from lsgctl.files import read_data
from lsgctl.paths import SCHEMA_DIR
from lsgctl.problem import Problem, Severity
from lsgctl.recipe.evidence import listed

_NAME = re.compile(r"(?<![\w.'\"])[A-Za-z_]\w*")


class Constraint(NamedTuple):
    rule: str
    severity: Severity
    condition: str
    keys: tuple[str, ...]  # It is tried when the recipe has one of these, and reported at the first that it has.
    data: Mapping[str, Any]


@cache
def all_constraints() -> list[Constraint]:
    """The checks of every file in schema/constraints/, and one for each flag that a plugin refuses."""
    constraints = []
    for path in sorted((SCHEMA_DIR / "constraints").glob("*.yaml")):
        table = read_data(path)
        constraints += [_constraint(path.stem, table["severity"], check) for check in table["checks"]]
    for engine in plugins():
        for flag, condition in traits_of(engine).refuses.items():
            message = f"the bundled engine cannot run with {flag}"
            check = {"if": f"({condition}) and hybrid", "say": message, "engines": engine}
            constraints.append(_constraint("incompatible-flags", "error", check))
    return constraints


def _constraint(rule: str, severity: Severity, check: Mapping[str, Any]) -> Constraint:
    """Without `at`, a check is tried for the settings that its condition names, in the order that it names them."""
    condition = check["if"]
    names = (name for name in _NAME.findall(condition) if name in compiled(condition).co_names)
    keys = listed(check.get("at")) or dict.fromkeys(filter(None, map(key_of, names)))
    return Constraint(rule, check.get("severity", severity), condition, tuple(keys), check)


def violations(facts: Facts) -> Iterator[Problem]:
    recipe = facts.recipe
    by_key = _by_key(recipe.catalog)
    triggered = {index for key in by_key.keys() & {*recipe.settings, *recipe.locations} for index in by_key[key]}
    for index in sorted(triggered):
        constraint = all_constraints()[index]
        if facts.holds(compiled(constraint.condition)):
            key = next(key for key in constraint.keys if key in recipe.settings or key in recipe.locations)
            # What one release refuses, a release that only borrows its catalog may not.
            doubtful = recipe.catalog.borrowed and constraint.severity == "error" and not constraint.data.get("always")
            say, mend = (_filled(constraint.data.get(part), facts) for part in ("say", "mend"))
            yield Problem(
                recipe.locate(key), "warning" if doubtful else constraint.severity, constraint.rule, say or "", mend
            )


@cache
def _by_key(catalog: Catalog) -> dict[str, list[int]]:
    # Of a borrowed catalog, the recipe's own release says more about what applies.
    dated = catalog.borrowed and catalog.engine.release and position(catalog.engine) < position(catalog.source)
    lineage = [
        each._replace(release=catalog.engine.release) if dated and each.release == catalog.source.release else each
        for each in catalog.lineage
    ]
    index: dict[str, list[int]] = {}
    for number, constraint in enumerate(all_constraints()):
        wanted, barred = listed(constraint.data.get("engines", "sglang")), listed(constraint.data.get("except"))
        if _any_in(lineage, wanted) and not _any_in(lineage, barred):
            for key in constraint.keys:
                index.setdefault(key, []).append(number)
    return index


def _any_in(lineage: list[Any], ranges: list[str]) -> bool:
    return any(in_range(engine, wanted) for engine in lineage for wanted in ranges)


def _filled(text: str | None, facts: Facts) -> str | None:
    return text and str(facts.evaluate(compiled(f"f{text!r}")))
