"""The JSON Schemas of lsgctl's files, from schema/KIND.schema.json."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

from lsgctl.paths import SCHEMA_DIR

Schema = Mapping[str, Any]


@cache
def schema_of(kind: str) -> Schema:
    """The schema of a recipe, model, hardware, evidence or site file, with each `$ref` replaced by its target.

    Following the references once, here, spares both the reader and the validator from doing it for every value.
    """
    file = f"{kind}.schema.json"
    schema: Schema = _without_references(_file(file), file)
    return schema


@cache
def _file(name: str) -> Any:
    return json.loads((SCHEMA_DIR / name).read_bytes())


def _without_references(part: Any, file: str) -> Any:
    if isinstance(part, list):
        return [_without_references(item, file) for item in part]
    if not isinstance(part, dict):
        return part
    own = {key: _without_references(value, file) for key, value in part.items() if key not in ("$ref", "$defs")}
    if "$ref" not in part:
        return own
    other_file, _, pointer = part["$ref"].partition("#")
    return _target(other_file or file, pointer) | own


@cache
def _target(file: str, pointer: str) -> Any:
    target = _file(file)
    for step in pointer.split("/")[1:]:
        target = target[step]
    return _without_references(target, file)
