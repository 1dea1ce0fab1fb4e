"""What a setting means to the engine, whatever its spelling: 0.90 is 0.9, and `true` is `1`."""

from typing import Any

from lsgctl.catalog import Catalog, Flag
from lsgctl.catalog.parsing import parse_default, parse_word
from lsgctl.recipe.setting import Secret, Setting


def typed(setting: Setting, catalog: Catalog) -> Any:
    """The value as the engine would parse it. A secret stays a reference, and a malformed value raises ValueError."""
    value = setting.value
    entry = (catalog.variables if setting.section == "env" else catalog.flags).get(setting.name)
    if entry is None or isinstance(value, bool | Secret):
        return value
    words = [parse_word(entry, word) for word in ([value] if isinstance(value, str) else value)]
    if isinstance(entry, Flag) and (entry.nargs in ("+", "*") or entry.repeatable):
        return words
    if len(words) != 1:
        raise ValueError(setting.text)
    return words[0]


def meaning(setting: Setting, catalog: Catalog) -> Any:
    """A value by which two settings can be compared: the parsed one, or the text if it is malformed."""
    try:
        return typed(setting, catalog)
    except ValueError:
        return setting.text


def is_default(setting: Setting, catalog: Catalog) -> bool:
    """Whether the setting only repeats the engine's default."""
    entry = catalog.entry(setting.key)
    return entry is not None and entry.default.kind == "literal" and meaning(setting, catalog) == parse_default(entry)
