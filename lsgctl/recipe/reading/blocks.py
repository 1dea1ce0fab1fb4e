"""Reads a YAML tree as its JSON Schema says it should be.

The schema gives each scalar its type, so `gpus: "2"` is a number and `description: 3.10` is text. A validator
cannot do that, since it sees data that YAML has already guessed at and knows no lines.
"""

import json
import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from lsgctl.paths import SCHEMA_DIR
from lsgctl.problem import Location, Problem, did_you_mean
from lsgctl.recipe.reading.yaml_tree import Entries, Items, Node, Scalar, plain

Schema = Mapping[str, Any]
_TYPE_NAMES = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
}


class Block(dict[str, Any]):
    """A mapping that was read, with the places of its keys and values."""

    def __init__(self, location: Location) -> None:
        super().__init__()
        self.location = location
        self.key_at: dict[str, Location] = {}
        self.value_at: dict[str, Location] = {}

    def at(self, key: str) -> Location:
        return self.value_at.get(key, self.location)


class Listed(list[Any]):
    """A list that was read, with the place of each item."""

    places: list[Location]


def located(block: Block, key: str) -> list[tuple[Any, Location]]:
    """The values of a key that takes one value or a list of them."""
    value = block.get(key)
    if isinstance(value, Listed):
        return list(zip(value, value.places, strict=True))
    return [] if value is None else [(value, block.at(key))]


def read(node: Node, kind: str, problems: list[Problem]) -> Block | None:
    """`kind` is recipe, model, hardware, evidence or site. Faulty keys are reported and left out."""
    block = _Reader(problems).read(node, _schema(f"{kind}.schema.json"), "")
    return block if isinstance(block, Block) else None


@cache
def _schema(reference: str) -> Schema:
    file, _, pointer = reference.partition("#")
    schema: Any = _schema(file) if pointer else json.loads((SCHEMA_DIR / file).read_bytes(), object_hook=_anchor(file))
    for step in pointer.split("/")[1:]:
        schema = schema[step]
    return schema  # type: ignore[no-any-return]


def _anchor(file: str) -> Any:
    def name_the_file(schema: dict[str, Any]) -> dict[str, Any]:
        return schema | {"$ref": file + schema["$ref"]} if str(schema.get("$ref")).startswith("#") else schema

    return name_the_file


def _followed(schema: Schema) -> Schema:
    return _followed(_schema(schema["$ref"])) if "$ref" in schema else schema


class _Reader:
    """Each method returns None for a value that it has reported."""

    def __init__(self, problems: list[Problem]) -> None:
        self._problems = problems

    def read(self, node: Node, schema: Schema, path: str) -> Any:
        schema = _followed(schema)
        if isinstance(node, Scalar) and node.is_null:
            return self._report(node.location, f"{path} has no value", "give it one, or remove the key", "no-value")
        options = [_followed(option) for option in schema.get("anyOf", ())] or [schema]
        found = "object" if isinstance(node, Entries) else "array" if isinstance(node, Items) else "scalar"
        for option in options:
            wanted = option.get("type")
            if wanted is None:
                return plain(node)
            if found == (wanted if wanted in ("object", "array") else "scalar"):
                return getattr(self, f"_{found}")(node, option, path)
        expected = " or ".join(dict.fromkeys(_TYPE_NAMES[option["type"]] for option in options))
        return self._report(node.location, f"{path or 'the file'} must be {expected}")

    def _object(self, node: Entries, schema: Schema, path: str) -> Any:
        if schema.get("x-typed-by-catalog"):
            return node
        block = Block(node.location)
        known, other = schema.get("properties", {}), schema.get("additionalProperties", {})
        for name, (key, value) in node.entries.items():
            inner = f"{path}.{name}" if path else name
            if name in known or other is not False:
                result = self.read(value, known[name], inner) if name in known else self._other(value, other, inner)
                block.key_at[name], block.value_at[name] = key.location, value.location
                if result is not None:
                    block[name] = result
            elif not name.startswith("x-"):
                hint = did_you_mean(name, known) or f"the keys here are {', '.join(known)}"
                self._report(key.location, f"unknown key {inner}", hint, "unknown-key")
        for name in schema.get("required", ()):
            if name not in node.entries and path:
                self._report(node.location, f"{path} lacks the key {name}")
        return block

    def _other(self, node: Node, schema: Schema, path: str) -> Any:
        return self.read(node, schema, path) if schema else plain(node)

    def _array(self, node: Items, schema: Schema, path: str) -> Listed:
        values = [(self.read(item, schema.get("items", {}), path), item.location) for item in node.items]
        listed = Listed(value for value, _ in values if value is not None)
        listed.places = [place for value, place in values if value is not None]
        return listed

    def _scalar(self, node: Scalar, schema: Schema, path: str) -> Any:
        kind = schema["type"]
        value: Any = node.text if kind == "string" else node.number
        if node.tag == "!secret":
            return self._report(node.location, f"{path} cannot be a secret: only a setting in env or args can")
        if value is None or (kind != "string" and not math.isfinite(value)) or (kind == "integer" and value % 1):
            comma = re.fullmatch(r"\d+,\d+", node.text)
            message = f"{path} must be {_TYPE_NAMES[kind]}, not {node.text!r}"
            if comma and kind == "number":
                return self._report(node.location, f"{message}, with a decimal comma", "write a point")
            return self._report(node.location, message)
        if "enum" in schema and value not in schema["enum"]:
            choices = [str(choice) for choice in schema["enum"]]
            message = f"{path} must be {' or '.join(choices)}, not {node.text}"
            return self._report(node.location, message, schema.get("x-hint") or did_you_mean(node.text, choices))
        if "minimum" in schema and value < schema["minimum"]:
            return self._report(node.location, f"{path} must be at least {schema['minimum']}, not {node.text}")
        if "maximum" in schema and value > schema["maximum"]:
            return self._report(node.location, f"{path} must be at most {schema['maximum']}, not {node.text}")
        if "pattern" in schema and not re.search(schema["pattern"], value):
            return self._report(node.location, f"{path} cannot be {value!r}", schema.get("x-hint"))
        return int(value) if kind == "integer" else value

    def _report(self, location: Location, message: str, hint: str | None = None, rule: str = "schema") -> None:
        self._problems.append(Problem(location, "error", rule, message, hint))
