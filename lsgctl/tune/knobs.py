"""The entries of schema/knobs.yaml, which explains their keys."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from lsgctl.expressions.evaluation import condition_evaluator, evaluator, members_evaluator
from lsgctl.expressions.facts import Facts
from lsgctl.expressions.patterns import matches
from lsgctl.expressions.syntax import as_expression
from lsgctl.expressions.unknown import UNKNOWN
from lsgctl.files import read_data
from lsgctl.paths import SCHEMA_DIR


class Circumstances(NamedTuple):
    """The names that knobs.yaml has beside the facts of the language of checks."""

    goal: str
    clients: int
    prompt_tokens: int
    context_tokens: int
    prompts: str
    own_head: str
    usual_threads: object


class Option(NamedTuple):
    """One position of a knob: the text of each setting by its key, and the keys of the settings that it drops."""

    knob: str
    settings: tuple[tuple[str, str], ...]
    dropped: tuple[str, ...] = ()

    @property
    def keys(self) -> set[str]:
        """The keys of all settings that it touches."""
        return {key for key, _ in self.settings} | set(self.dropped)


@cache
def knobs() -> Mapping[str, Any]:
    """Each knob's entry, by its name, in the file's order."""
    return dict(read_data(SCHEMA_DIR / "knobs.yaml")["knobs"])


@cache
def keys_of_knobs() -> set[str]:
    """The keys of all settings that some option sets."""
    return {key for knob in knobs().values() for tried in knob["tries"] for key in tried.get("set", {})}


def options_for(facts: Facts, circumstances: Circumstances) -> Iterator[Option]:
    """Every option whose conditions are known to hold."""
    for name, knob in knobs().items():
        for tried in knob["tries"] if _holds(knob, facts, circumstances._asdict()) else ():
            for bound in _bindings(tried.get("for", {}), facts, circumstances._asdict()):
                if _holds(tried, facts, bound) and (option := _option(name, tried, facts, bound)):
                    yield option


def _holds(entry: Mapping[str, Any], facts: Facts, bound: dict[str, Any]) -> bool:
    value = condition_evaluator(entry.get("if", "True"), _defined(bound))(facts, bound)
    return value is not UNKNOWN and bool(value)


def _bindings(loops: Mapping[str, str], facts: Facts, bound: dict[str, Any]) -> Iterator[dict[str, Any]]:
    members = [members_evaluator(expression, _defined(bound))(facts, bound) for expression in loops.values()]
    for values in () if any(each is UNKNOWN for each in members) else product(*members):
        yield bound | dict(zip(loops, values, strict=True))


def _option(knob: str, tried: Mapping[str, Any], facts: Facts, bound: dict[str, Any]) -> Option | None:
    """None if a value is unknown, or if there is nothing to set or to drop."""
    patterns, texts = tried.get("without", ()), dict[str, Any]()
    dropped = tuple(key for key in facts.recipe.settings if any(matches(key, pattern) for pattern in patterns))
    for key, value in tried.get("set", {}).items():
        written = str(value).lower() if isinstance(value, bool) else str(value)
        texts[key] = evaluator(as_expression(written), _defined(bound))(facts, bound)
    is_whole = (texts or dropped) and not any(text is UNKNOWN for text in texts.values())
    return Option(knob, tuple(texts.items()), dropped) if is_whole else None


def _defined(bound: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """Tells the evaluator that the names are bound, and come from no expression of a user's JSON."""
    return tuple((name, "0") for name in bound)
