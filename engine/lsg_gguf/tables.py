"""Reads the YAML tables of this package."""

from functools import cache
from pathlib import Path
from typing import Any


@cache
def table(name: str) -> Any:
    import yaml  # Late, since most runs of lsgctl import this package and meet no GGUF.

    content = Path(__file__).with_name(f"{name}.yaml").read_bytes()
    return yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
