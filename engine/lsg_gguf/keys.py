"""Typed access to a model's metadata, so that a wrong value gets a message and not a traceback."""

from collections.abc import Mapping
from math import isfinite
from typing import Any, TypeVar

from lsg_gguf.errors import GgufError, damaged, quoted
from lsg_gguf.model import Model
from lsg_gguf.tables import table

_Item = TypeVar("_Item")


class Keys:
    """A key may leave out the architecture at its start. Of several keys, the first that is present counts."""

    def __init__(self, model: Model, defaults: Mapping[str, Any] | None = None) -> None:
        self.model, self._defaults = model, defaults or {}

    def get(self, key: str) -> Any:
        metadata = self.model.metadata
        return metadata.get(f"{self.model.architecture}.{key}", metadata.get(key, self._defaults.get(key)))

    def has(self, key: str) -> bool:
        return self.get(key) is not None

    def count(self, *keys: str) -> int:
        """Some converters repeat a count for each layer."""
        key, value = self._first(keys)
        if isinstance(value, list) and len(set(value)) == 1:
            value = value[0]
        if type(value) is not int or value < (key not in table("families")["may_be_zero"]):
            raise self.wrong(key)
        return value

    def number(self, *keys: str) -> float:
        """With the digits that a file's 32 bits hold, so that 1e-06 is 1e-06 again."""
        key, value = self._first(keys)
        if type(value) not in (int, float) or not isfinite(value) or value < 0:
            raise self.wrong(key)
        return float(f"{value:.7g}")

    def flag(self, *keys: str) -> bool:
        key, value = self._first(keys)
        if not isinstance(value, bool):
            raise self.wrong(key)
        return value

    def items(self, key: str, kind: type[_Item], at_least: int = 0) -> list[_Item]:
        _, value = self._first((key,))
        if not isinstance(value, list) or len(value) < at_least or (value and type(value[0]) is not kind):
            raise self.wrong(key)
        return value

    def wrong(self, key: str) -> GgufError:
        return damaged(self.model.name, f"its {key} cannot be {quoted(self.get(key))}")

    def _first(self, keys: tuple[str, ...]) -> tuple[str, Any]:
        for key in keys:
            if (value := self.get(key)) is not None:
                return key, value
        raise damaged(self.model.name, f"its metadata lacks {keys[0]}")
