"""Which settings hold a secret, so that no command prints or stores one."""

import re

from lsgctl.catalog import Catalog
from lsgctl.recipe.setting import Setting
from lsgctl.recipe.types import Recipe

MASK = "********"
SECRET_NAME = re.compile(r"(?:^|[-_])(?:api[-_]?key|token|secret|password|secret_access_key)$", re.IGNORECASE)


def is_sensitive(setting: Setting, catalog: Catalog) -> bool:
    """Whether the setting holds a secret: the catalog says so, or it is free text with a name like `*_TOKEN`."""
    entry = (catalog.variables if setting.section == "env" else catalog.flags).get(setting.name)
    if entry and (entry.secret or entry.type != "string" or setting.section == "args"):
        return entry.secret
    return SECRET_NAME.search(setting.name) is not None and isinstance(setting.value, str)


def is_literal_secret(setting: Setting, catalog: Catalog) -> bool:
    """Whether a secret's value is written out in the recipe, instead of referred to with `!secret`."""
    return setting.secret is None and bool(setting.text) and is_sensitive(setting, catalog)


def secret_variable(setting: Setting) -> str:
    """The variable to suggest for keeping the setting's value in: `API_KEY` for --api-key."""
    return setting.name if setting.section == "env" else setting.name.upper().replace("-", "_").replace(".", "_")


def shown_value(setting: Setting, recipe: Recipe) -> str:
    """The value as it may be printed: masked if it is a literal secret."""
    return MASK if is_literal_secret(setting, recipe.catalog) else setting.text
