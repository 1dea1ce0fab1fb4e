"""A measurement that a pin can cite."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lsgctl.problem import Location
from lsgctl.recipe.reading.blocks import Block

NO_GPU = "none"  # What a scope has for `gpu` if the measurement ran on the CPU alone.


class Evidence(NamedTuple):
    """One file of evidence/. Its `name` is the file's name without the ending."""

    name: str
    location: Location
    data: Block  # The whole file, in the shape of schema/evidence.schema.json.

    def __hash__(self) -> int:
        return hash(self.location)

    @property
    def scope(self) -> Mapping[str, Any]:
        """The setup in which the result holds: model, GPU, TP size and so on."""
        scope: Mapping[str, Any] = self.data.get("scope", {})
        return scope

    @property
    def verdict(self) -> str:
        """`better`, `worse` or `inconclusive`."""
        return str(self.data["verdict"])

    @property
    def results(self) -> list[Mapping[str, Any]]:
        """The measured figures, the most important first."""
        return list(self.data.get("results", ()))

    @property
    def caveats(self) -> list[str]:
        """What limits the result, as sentences."""
        return listed(self.data.get("caveats"))

    def headline(self) -> str:
        """The first result in a few words."""
        return describe_result(self.results[0]) if self.results else self.verdict


def listed(value: Any) -> list[Any]:
    """The values of a key that takes one or several."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def describe_result(result: Mapping[str, Any]) -> str:
    """One result on a line, such as `decode tok/s: 21.1 to 26.0`."""
    parts = [f"{result.get('metric')}:"]
    if "baseline" in result and "candidate" in result:
        parts.append(f"{result['baseline']} to {result['candidate']}")
    if "change" in result:
        parts.append(f"{result['change']:+}%")
    if "interval" in result:
        parts.append(f"[{', '.join(f'{bound:+}' for bound in result['interval'])}]")
    return " ".join(parts)
