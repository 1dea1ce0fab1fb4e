"""Names a place in a YAML file by its keys, which stay the same when lines move."""

from collections.abc import Iterator

from lsgctl.errors import RecipeError
from lsgctl.problem import Location
from lsgctl.recipe.reading import yaml_tree
from lsgctl.recipe.reading.library import read_text
from lsgctl.recipe.reading.yaml_tree import Entries, Items, Node


def keys_by_place(file: str) -> dict[Location, str]:
    """The dotted keys, such as `variants.fast.args.host`, that lead to each key and value of the file.

    A list's items are not numbered, so their order does not matter. A value with aliases goes by its anchor's keys.
    """
    try:
        tree = yaml_tree.parse(read_text(file), file)
    except RecipeError:
        return {}
    found: dict[Location, str] = {}
    for place, keys in _places(tree, ()) if tree else ():
        found.setdefault(place, ".".join(keys))
    return found


def _places(node: Node, keys: tuple[str, ...]) -> Iterator[tuple[Location, tuple[str, ...]]]:
    if isinstance(node, Entries):
        for name, (key, value) in node.entries.items():
            yield key.location, (*keys, name)
            yield from _places(value, (*keys, name))
    elif isinstance(node, Items):
        for item in node.items:
            yield from _places(item, keys)
    yield node.location, keys  # Last, since a block mapping begins at its first key, which is the more exact name.
