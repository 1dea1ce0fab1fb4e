"""Keeps the checked form of the checks and gates, so that a start need not parse and check their YAML again.

Like Python's bytecode, the index lies beside its sources, and a wheel comes with it. Where that folder is read-only, a
newer index goes to the user's cache. If neither is writable, the sources are read at each start.
"""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lsgctl.errors import LsgctlError
from lsgctl.expressions.names import all_facts, all_functions
from lsgctl.expressions.sources import all_sources, path_of
from lsgctl.files import write_atomically
from lsgctl.paths import SCHEMA_DIR, cache_dir

INDEX_NAME = "checks.index.json"
_FORMAT = 3  # Raise this number when `loading` changes what an entry holds.
_UNUSED_BY_LINT = ("bad", "good", "source", "fails")
_ALSO_READ = ("constraints.schema.json", "gates.schema.json", "rules.yaml", "other-variables.yaml")


@cache
def indexed() -> dict[str, list[dict[str, Any]]]:
    """The entries of each source, without their examples. A source that has changed is read and checked again."""
    language = _language_digest()
    digests = {source: zlib.crc32(path_of(source).read_bytes(), language) for source in all_sources()}
    kept: dict[str, Any] = {}
    for place in _places():
        with suppress(OSError, ValueError, AttributeError, LookupError, TypeError):  # A damaged index is made again.
            stored = json.loads(place.read_bytes())
            kept |= {source: own for source, own in stored.items() if own["digest"] == digests.get(source)}
        if len(kept) == len(digests):
            break
    else:
        stale = [source for source in digests if source not in kept]
        kept |= {source: {"digest": digests[source], "entries": _read(source)} for source in stale}
        for place in _places():
            with suppress(LsgctlError):
                write_atomically(place, json.dumps(kept, separators=(",", ":")))
                break
    return {source: kept[source]["entries"] for source in digests}


def _places() -> Iterator[Path]:
    yield SCHEMA_DIR / INDEX_NAME
    with suppress(RuntimeError):  # A user in a container may have no home.
        yield cache_dir() / INDEX_NAME


def _language_digest() -> int:
    """A checksum of the language's names and schemas. When they change, every source has to be checked again."""
    words = [(name, word.set_by) for table in (all_facts(), all_functions()) for name, word in sorted(table.items())]
    digest = zlib.crc32(repr((_FORMAT, words)).encode())
    for name in _ALSO_READ:
        digest = zlib.crc32((SCHEMA_DIR / name).read_bytes(), digest)
    return digest


def _read(source: str) -> list[dict[str, Any]]:
    from lsgctl.expressions.loading import read_source

    return [{key: own for key, own in entry.items() if key not in _UNUSED_BY_LINT} for entry in read_source(source)]
