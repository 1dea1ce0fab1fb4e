"""Is a secret written out in the recipe?"""

import re
from collections.abc import Iterator

from lsgctl.catalog import Catalog
from lsgctl.problem import Problem
from lsgctl.recipe import Setting
from lsgctl.recipe.naming import spoken

SECRET_NAME = re.compile(r"(?:^|[-_])(?:api[-_]?key|token|secret|password|secret_access_key)$", re.IGNORECASE)


def is_sensitive(setting: Setting, catalog: Catalog) -> bool:
    entry = (catalog.variables if setting.section == "env" else catalog.flags).get(setting.name)
    if entry and (entry.secret or entry.type != "string" or setting.section == "args"):
        return entry.secret
    return SECRET_NAME.search(setting.name) is not None and isinstance(setting.value, str)


def is_literal_secret(setting: Setting, catalog: Catalog) -> bool:
    return setting.secret is None and bool(setting.text) and is_sensitive(setting, catalog)


def secret_variable(setting: Setting) -> str:
    """A name for the variable that could hold it."""
    return setting.name if setting.section == "env" else setting.name.upper().replace("-", "_").replace(".", "_")


def check(setting: Setting, catalog: Catalog) -> Iterator[Problem]:
    if is_literal_secret(setting, catalog):
        hint = f"write !secret env:{secret_variable(setting)} or !secret file:PATH"
        yield Problem(
            setting.location, "warning", "literal-secret", f"{spoken(setting.label)} is a literal secret", hint
        )
