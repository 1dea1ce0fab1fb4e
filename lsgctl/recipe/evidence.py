"""A measurement that a pin can cite."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lsgctl.problem import Location


class Evidence(NamedTuple):
    name: str
    location: Location
    data: Mapping[str, Any]  # The whole file, in the shape of schema/evidence.schema.json.

    @property
    def settings(self) -> dict[str, Any]:
        """What was tried, as written: `env.NAME` or `args.flag-name` to its value."""
        tried = self.data.get("setting", {})
        return {f"{section}.{name}": value for section in tried for name, value in tried[section].items()}

    @property
    def scope(self) -> Mapping[str, Any]:
        scope: Mapping[str, Any] = self.data.get("scope", {})
        return scope

    @property
    def verdict(self) -> str:
        return str(self.data.get("verdict", "inconclusive"))
