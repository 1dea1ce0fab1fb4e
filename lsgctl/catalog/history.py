"""What became of a name that a release does not have: it was removed, comes later, or is another engine's."""

from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from lsgctl.catalog.engine_ref import EngineRef
from lsgctl.catalog.engines import plugins
from lsgctl.catalog.entries import Retirement
from lsgctl.catalog.load import catalog_for, known_catalogs, retirement_from
from lsgctl.catalog.lookup import Catalog
from lsgctl.catalog.releases import position
from lsgctl.files import read_data
from lsgctl.paths import SCHEMA_DIR


class OtherServer(NamedTuple):
    """The server that a setting belongs to, such as vLLM, and what SGLang has instead."""

    engine: str
    instead: str | None


@cache
def removal(key: str, catalog: Catalog) -> Retirement | None:
    """How a name was removed, if an earlier release had it. `since` is the first release known to lack it."""
    own = _last_sglang(catalog)
    releases = [each for each in known_catalogs() if each.name == own.name and position(each) <= position(own)]
    written = _table()["removed"].get(key)
    status = "refused" if key.startswith("args.") else "ignored"
    for earlier, later in reversed(list(pairwise(releases))):
        before = catalog_for(earlier)
        if _has(before, key) and not _has(catalog_for(later), key):
            mend = retirement_from({"status": status, **written}) if written else before.retirement(key)
            return (mend or Retirement(status))._replace(status=status, since=later.release)  # type: ignore[arg-type]
    return None if written is None else retirement_from({"status": status, **written})


def release_that_has(key: str, catalog: Catalog) -> EngineRef | None:
    """For a name that this release lacks: a later release that has it, or else another engine that does."""
    names = [each.name for each in catalog.lineage]
    later = [
        each
        for each in known_catalogs()
        if each.name == catalog.source.name and position(each) > position(catalog.source)
    ]
    others = [each for each in known_catalogs() if each not in later and each not in catalog.lineage]
    # Engines that this one is based on come first, and within each group the newest release.
    others.sort(key=lambda each: (each.name not in names, [-part for part in (position(each)[0], *position(each)[1])]))
    other_plugins = [EngineRef(name) for name in plugins() if name not in names]
    return next((each for each in (*later, *others, *other_plugins) if _has(catalog_for(each), key)), None)


def other_server(key: str) -> OtherServer | None:
    """The server that the setting belongs to, if it is one that lsgctl does not launch."""
    for engine, known in _table()["other_servers"].items():
        if key in known["settings"]:
            return OtherServer(engine, known["settings"][key])
        if key.startswith(tuple(known.get("prefixes", ()))):
            return OtherServer(engine, None)
    return None


def earlier_behaviour(key: str) -> str | None:
    """For a setting that a release added: the value that makes the engine behave as it did before."""
    value: str | None = _table()["earlier_behaviour"].get(key)
    return value


def _has(catalog: Catalog, key: str) -> bool:
    section, _, name = key.partition(".")
    return name in (catalog.variables if section == "env" else catalog.spellings)


def _last_sglang(catalog: Catalog) -> EngineRef:
    """The release of stock SGLang that a fork or a plugin is based on."""
    return catalog.lineage[-1] if catalog.lineage else catalog.source


@cache
def _table() -> Any:
    return read_data(SCHEMA_DIR / "names.yaml")
