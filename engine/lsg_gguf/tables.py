"""Reads the YAML tables of this package."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml


@cache
def table(name: str) -> Any:
    content = Path(__file__).with_name(f"{name}.yaml").read_bytes()
    return yaml.load(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
