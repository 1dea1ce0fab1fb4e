"""The public launches in tests/data."""

import json
import re
import shlex
from pathlib import Path

from lsgctl.catalog import EngineRef, catalog_for

DATA = Path(__file__).parents[1] / "data"


def records(name):
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def engine_of(launch):
    release = (launch["release"] or "").rpartition(":")[2]
    if "LK_THREADS" in launch["env"]:
        return f"lsglang@{release or '1.6.5'}"
    return f"sglang@{release if re.match(r'v?0[.]|nightly', release) else '0.5.18'}"


def as_command(env, argv):
    return " ".join(
        [
            *(f"{name}={shlex.quote(value)}" for name, value in env.items()),
            "python -m sglang.launch_server",
            shlex.join(argv),
        ]
    )


def parsed(argv, engine):
    """By the flags' canonical names. The last of two wins, as in argparse."""
    catalog, flags = catalog_for(EngineRef.parse(engine)), {}
    for word in argv:
        if word.startswith("--"):
            name, equals, value = word.partition("=")
            values = flags[catalog.spell(name).name] = [value] if equals else []
        else:
            values.append(word)
    return flags


LSGLANG, HISTORY, SGLANG = (records(f"launches-{name}") for name in ("lsglang", "lsglang-history", "sglang"))
EVERY_LAUNCH = [*LSGLANG, *HISTORY, *SGLANG]
