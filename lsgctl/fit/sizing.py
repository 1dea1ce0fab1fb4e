"""The figures of schema/sizing.yaml."""

from functools import cache
from typing import Any

from lsgctl.files import read_data
from lsgctl.paths import SCHEMA_DIR


@cache
def sizing() -> Any:
    """The whole table."""
    return read_data(SCHEMA_DIR / "sizing.yaml")
