"""Turns a YAML tree into plain data, giving each value the type that its schema asks for.

YAML would guess the types, and make the text `3.10` the number 3.1. Here `description: 3.10` stays text, and
`gpus: "2"` becomes a number. Nothing is judged: a value that cannot be converted is left for the validator to refuse.
"""

import math
from typing import Any

from lsgctl.recipe.reading.schemas import Schema
from lsgctl.recipe.reading.yaml_tree import Entries, Items, Node, Scalar, plain

# Stands for a !secret outside env and args. It is of no JSON type, so the validator refuses it.
MISPLACED_SECRET = object()


class UntypedSettings(dict[str, Any]):
    """An `env` or `args` mapping. Its values get their types later, from the engine's catalog."""


class TypedMapping(dict[str, Any]):
    """A mapping that the schema describes, unlike free-form data such as what lies inside `model.config`."""


def typed_data(node: Node, schema: Schema) -> Any:
    """The node as dicts, lists, text and numbers. A key without a value gives None."""
    wanted = next((option for option in schema.get("anyOf", [schema]) if suits(node, option)), None)
    if isinstance(node, Scalar) and node.is_null:
        return None
    if wanted is None:
        return plain(node)
    if isinstance(node, Entries):
        return _mapping(node, wanted)
    if isinstance(node, Items):
        return [typed_data(item, wanted.get("items", {})) for item in node.items]
    if node.tag == "!secret":
        return MISPLACED_SECRET
    number = node.number
    if wanted["type"] == "string" or number is None or not math.isfinite(number):
        return node.text
    return int(number) if wanted["type"] == "integer" and not number % 1 else number


def suits(node: Node, schema: Schema) -> bool:
    """Whether the schema is for this kind of node: a mapping, a list or a single value."""
    if isinstance(node, Scalar):
        return schema.get("type") in ("string", "integer", "number")
    return schema.get("type") == ("object" if isinstance(node, Entries) else "array")


def _mapping(node: Entries, schema: Schema) -> dict[str, Any]:
    if schema.get("x-typed-by-catalog"):
        return UntypedSettings(
            (name, value.text if isinstance(value, Scalar) else plain(value))
            for name, (_, value) in node.entries.items()
        )
    known, other = schema.get("properties", {}), schema.get("additionalProperties", {})
    return TypedMapping(
        (name, typed_data(value, known.get(name) or other or {}))
        for name, (_, value) in node.entries.items()
        if name in known or other is not False or not name.startswith("x-")  # An x- key only holds YAML anchors.
    )
