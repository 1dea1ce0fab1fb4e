"""Lets commands share a group of options, which Typer has no way to do.

A group is a NamedTuple whose fields are annotated as Typer options. A command takes the group as one parameter:

    def command(recipe: RecipeArgument, changes: RecipeOptions) -> None: ...
"""

import inspect
from collections.abc import Callable
from typing import Any


def with_groups_expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer has to see it: with each group's fields as parameters of their own."""
    own = inspect.signature(command).parameters
    groups = {name: each.annotation for name, each in own.items() if _is_group(each.annotation)}
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (inspect.signature(groups[name]).parameters.values() if name in groups else [own[name]])
    ]

    def expanded(**values: Any) -> None:
        packed = {name: group(*map(values.pop, group._fields)) for name, group in groups.items()}
        command(**values, **packed)

    expanded.__doc__ = command.__doc__
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded


def _is_group(annotation: Any) -> bool:
    return isinstance(annotation, type) and hasattr(annotation, "_fields")
