"""Reads a file of checks or gates, and checks it. A fault is an error with the file and the line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from lsgctl.catalog.engines import engine_names
from lsgctl.catalog.releases import range_fault
from lsgctl.errors import LsgctlError
from lsgctl.expressions.checking import check_new_name, names_in
from lsgctl.expressions.guards import guards_of
from lsgctl.expressions.known_settings import known_settings
from lsgctl.expressions.names import all_facts, key_of
from lsgctl.expressions.patterns import matches
from lsgctl.expressions.sources import GATES, REFUSALS, path_of
from lsgctl.expressions.syntax import BrokenCheck, ExpressionFault, as_expression
from lsgctl.files import decode, read_bytes, read_data
from lsgctl.paths import SCHEMA_DIR, relative_path
from lsgctl.problem import Location, did_you_mean
from lsgctl.recipe.evidence import listed
from lsgctl.recipe.reading import yaml_tree
from lsgctl.recipe.reading.schemas import schema_of
from lsgctl.recipe.reading.validation import faults

Entry = dict[str, Any]
# When a refusal of a support table holds, what the engine then cannot do, and the model of its example.
_ANY_MODEL = ("hybrid", "run", "moe")
_GGUF = ("hybrid and gguf", "load a GGUF", "moe-gguf")
_NO_GGUF = ("hybrid and not gguf", "run", "moe")  # For a flag that has an entry of its own under `gguf`.


def read_source(source: str) -> list[Entry]:
    """The checks or gates of one of `all_sources`, or of the file at a path."""
    if source.startswith(REFUSALS):
        return read_refusals(path_of(source), source.removeprefix(REFUSALS))
    return (read_gates if source == GATES else read_checks)(path_of(source))


def read_refusals(path: Path, engine: str) -> list[Entry]:
    """A check for each setting that a plugin's support table refuses, with any model or with a GGUF."""
    table = _tree(path).entries
    general, own = table["refused_flags"].value.entries, table["gguf"].value.entries
    with_gguf = own["refused_flags"].value.entries
    refusals: list[tuple[tuple[str, str, str], Location, str, str, Entry]] = []
    for flag, entry in general.items():
        refusals += ((_NO_GGUF if flag in with_gguf else _ANY_MODEL, *each) for each in _refused(flag, entry, engine))
    for flag, entry in with_gguf.items():
        refusals += ((_GGUF, *each) for each in _refused(flag, entry, engine))
    for name in own["refused_env"].value.items:
        refusals.append((_GGUF, name.location, name.text, name.text, {"env": {name.text: "fp8"}}))
    checks = []
    for (premise, verb, model), location, condition, refused, bad in refusals:
        check = {
            "rule": "incompatible-flags",
            "severity": "error",
            "engines": engine,
            "if": f"{condition} and {premise}",
            "say": f"the bundled engine cannot {verb} with {refused}",
            "bad": {"model": model, **bad},
            "good": {part: dict.fromkeys(bad[part]) for part in ("env", "args") if part in bad},
        }
        checks.append(checked(check, {"": location}))
    return checks


def _refused(flag: str, entry: yaml_tree.Entry, engine: str) -> Iterator[tuple[Location, str, str, Entry]]:
    """For each refusal of the flag: its place, its condition, what is refused in words, and an example."""
    name, values = flag.replace("-", "_"), yaml_tree.plain(entry.value)
    cases = [(f"{name} == {value!r}", f"--{flag} {value}", value) for value in values.get("not", ())]
    if isinstance(only := values.get("only"), list):
        allowed = tuple(each.lower() for each in only)
        cases.append((f"{name} and {name}.lower() not in {allowed!r}", f"--{flag} {{{name}}}", values["example"]))
    elif "only" in values:
        cases.append((f"{name} not in ({only!r}, None)", f"--{flag}", values.get("example", True)))
    release = {"engine": f"{engine}@{values['since']}"} if "since" in values else {}
    for condition, refused, example in cases:
        yield entry.key.location, condition, refused, {"args": {flag: example}, **release}


def read_checks(path: Path) -> list[Entry]:
    """The checks of a file. Each has its `rule`, `severity`, `guards`, `line`, and its triggers in `at`."""
    table, places = _read(path, "constraints", "checks")
    defaults = {"rule": table.get("rule", path.stem), "severity": table["severity"]}
    return [checked(defaults | check, at) for check, at in zip(table["checks"], places, strict=True)]


def read_gates(path: Path) -> list[Entry]:
    """The gates of a file, each with its `line`."""
    table, places = _read(path, "gates", "gates")
    for gate, at in zip(table["gates"], places, strict=True):
        with _placed(at, "if"):
            names_in(gate["if"])
        with _placed(at, "settings"):
            for pattern in gate["settings"]:
                if not any(matches(key, pattern) for key in known_settings()):
                    raise ExpressionFault(f"{pattern} is no setting", did_you_mean(pattern, known_settings()))
        gate["line"] = at[""].line
    return list(table["gates"])


def checked(check: Entry, at: Mapping[str, Location]) -> Entry:
    """The check with its triggers, guards and line. `at` has each key's place, and the check's own under ""."""
    with _placed(at, "rule"):
        if check["rule"] not in _rule_names():
            hint = did_you_mean(check["rule"], _rule_names()) or "name one with `rule`, or add it to schema/rules.yaml"
            raise ExpressionFault(f"there is no rule {check['rule']}", hint)
    bound: list[str] = []
    used: list[str] = []
    for part in ("for", "let"):
        with _placed(at, part):
            for name, expression in check.get(part, {}).items():
                used += names_in(expression, bound)
                check_new_name(name, bound)
                bound.append(name)
    with _placed(at, "if"):
        used = names_in(check["if"], bound) + used
    for part in ("say", "mend"):
        with _placed(at, part):
            names_in(as_expression(check.get(part, "")), bound)
    for part in ("engines", "except"):
        with _placed(at, part):
            for wanted in listed(check.get(part)):
                if fault := range_fault(wanted, engine_names()):
                    raise ExpressionFault(f"{wanted} is not a range of releases", fault)
    with _placed(at, "at"):
        keys = _triggers(listed(check.get("at")), used)
    return check | {"at": keys, "guards": guards_of(check["if"], bound), "line": at[""].line}


def _triggers(stated: list[str], names: list[str]) -> list[str]:
    for key in stated:
        if key not in known_settings() and key not in _recipe_keys():
            hint = did_you_mean(key, [*known_settings(), *_recipe_keys()])
            raise ExpressionFault(f"{key} is neither a setting nor a key of a recipe", hint)
    behind_facts = (key for name in names if name in all_facts() for key in all_facts()[name].set_by)
    keys = stated or list(dict.fromkeys((*filter(None, map(key_of, names)), *behind_facts)))
    if not keys:
        raise ExpressionFault("the check names no setting, so it would never be tried", "add `at`, such as `at: model`")
    return keys


def _tree(path: Path) -> Any:
    name = relative_path(path)
    try:
        tree = yaml_tree.parse(decode(read_bytes(path), name), name)
    except LsgctlError as error:
        raise BrokenCheck(error.message, error.location, error.hint) from None
    if tree is None:
        raise BrokenCheck("the file is empty", Location(name))
    return tree


def _read(path: Path, kind: str, section: str) -> tuple[Any, list[dict[str, Location]]]:
    tree = _tree(path)
    table = yaml_tree.plain(tree)
    if found := faults(tree, table, schema_of(kind)):
        raise BrokenCheck(found[0].problem.message, found[0].problem.location, found[0].problem.hint)
    if missing := [key for key in schema_of(kind)["required"] if key not in table]:
        raise BrokenCheck(f"the file lacks the key {missing[0]}", tree.location)
    items = tree.entries[section].value.items
    return table, [
        {"": each.location} | {key: own.value.location for key, own in each.entries.items()} for each in items
    ]


@contextmanager
def _placed(at: Mapping[str, Location], key: str) -> Iterator[None]:
    try:
        yield
    except ExpressionFault as fault:
        raise BrokenCheck(fault.message, at.get(key, at[""]), fault.hint) from None


@cache
def _rule_names() -> list[str]:
    return list(read_data(SCHEMA_DIR / "rules.yaml")["rules"])


@cache
def _recipe_keys() -> list[str]:
    own = schema_of("recipe")["properties"]
    parts = {"model": schema_of("model"), "hardware": schema_of("hardware"), "workload": own["workload"]}
    return [*own, *(f"{name}.{key}" for name, part in parts.items() for key in part["properties"])]
