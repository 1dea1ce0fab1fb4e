"""The order of an engine's releases and nightlies, and ranges of them such as `sglang>=0.5.23`."""

import operator
import re
from collections.abc import Iterable
from datetime import date
from functools import cache

from lsgctl.catalog.engine_ref import EngineRef
from lsgctl.catalog.engines import traits_of

# A key that sorts releases and nightlies together: a day, then a version. A release's day is its own, or that of the
# last release before it that has a date.
Position = tuple[int, tuple[int, ...]]

_NEWEST: Position = (date.max.toordinal(), ())
_DAY = re.compile(r"(?<!\d)(20\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?!\d)")
# The look-ahead keeps the first digits of a commit hash from passing for a version.
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)(?:\.post(\d+))?(?![\d.]*[0-9a-f]{6})")
_RANGE = re.compile(r"\s*([a-z][a-z0-9_]*)\s*(.*)", re.DOTALL)
_BOUND = re.compile(r"\s*(>=|<=|==|@|<|>)\s*(\S+)\s*")
_COMPARISONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt, ">": operator.gt}


def host_of(engine: EngineRef) -> EngineRef:
    """The server release that an engine runs in. That is the engine itself, unless it is a plugin."""
    traits = traits_of(engine.name)
    return EngineRef(traits.plugs_into or engine.name, engine.release or traits.default_release)


def with_release(engine: EngineRef) -> EngineRef:
    """The engine with its default release filled in, if it names none."""
    return engine._replace(release=host_of(engine).release)


def version_of(release: str | None) -> tuple[int, ...] | None:
    """A release as numbers, such as (0, 5, 23). None for a nightly or a tag such as `latest`."""
    match = _VERSION.match(release or "")
    if match is None or len(match[1].partition(".")[0]) > 3:
        return None
    return (*map(int, match[1].split(".")), *([int(match[2])] if match[2] else []))


@cache
def position(engine: EngineRef) -> Position:
    """Where a release lies among its engine's releases. A nightly lies at its date, and `latest` after them all."""
    engine = host_of(engine)
    version = version_of(engine.release)
    if version is None:
        day = _day(engine.release or "")
        return (day, (2**31,)) if day else _NEWEST
    dates = traits_of(engine.name).dates
    earlier = [_day(str(day)) for release, day in dates.items() if (version_of(release) or ()) <= version]
    return max(earlier, default=0), version


def nearest(engine: EngineRef, candidates: Iterable[EngineRef]) -> EngineRef:
    """The candidate that is closest in time. Without dates, the last one before the release, or else the
    first after.
    """
    ordered = sorted(candidates, key=position)
    day, _ = wanted = position(engine)
    before = [each for each in ordered if position(each) <= wanted][-1:]
    after = [each for each in ordered if position(each) > wanted][:1]
    if before and after and position(after[0])[0] - day < day - position(before[0])[0]:
        return after[0]
    return (before or after)[0]


def in_range(engine: EngineRef, wanted: str) -> bool:
    """Whether the release lies in a range, which is written `NAME`, `NAME@RELEASE` or `NAME>=A,<B`."""
    match = _RANGE.fullmatch(wanted)
    if match is None or match[1] != engine.name:
        return False
    bounds = [_BOUND.fullmatch(part) for part in match[2].split(",") if part]
    return all(
        bound and _COMPARISONS.get(bound[1], operator.eq)(position(engine), position(EngineRef(engine.name, bound[2])))
        for bound in bounds
    )


def _day(text: str) -> int:
    match = _DAY.search(text)
    return date(int(match[1]), int(match[2]), 1).toordinal() + int(match[3]) - 1 if match else 0
