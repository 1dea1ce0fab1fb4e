"""The types of tensors, and which of them the engine serves."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lsg_gguf.errors import Unsupported
from lsg_gguf.tables import table

_FORMATS = Path(__file__).parent.parent / "lsg_engine/formats/gguf"
_HINT = "choose another quant of the model, such as Q4_K_M"


class TensorType(NamedTuple):
    name: str
    block_weights: int
    block_bytes: int


@cache
def tensor_types() -> dict[int, TensorType]:
    """By their number in a file."""
    return {number: TensorType(*facts) for number, facts in table("tensor_types")["sized"].items()}


def check_numbers(name: object, numbers: Collection[int]) -> None:
    """Refuses the types whose size is not known, since no tensor of such a file can be measured."""
    foreign = {
        number: f"{kind} (of {writer})"
        for writer, kinds in table("tensor_types")["foreign"].items()
        for number, kind in kinds.items()
    }
    if unknown := sorted(set(numbers) - tensor_types().keys()):
        raise _unserved(name, [foreign.get(number, f"number {number} (unknown)") for number in unknown[:8]])


def check_served(name: object, types: Collection[TensorType]) -> None:
    unpacked = {each.name for each in types}.difference(table("tensor_types")["plain"])
    if lacking := sorted(each for each in unpacked if not (_FORMATS / each.lower() / "__init__.py").exists()):
        raise _unserved(name, lacking)


def _unserved(name: object, kinds: list[str]) -> Unsupported:
    return Unsupported(
        f"{name} has tensors of a type that the bundled engine does not serve: {', '.join(kinds)}", _HINT
    )
