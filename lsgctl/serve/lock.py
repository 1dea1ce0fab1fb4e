"""The lock file: the recipe as it was launched, itself a recipe, with no secret in it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from lsgctl.catalog.releases import with_release
from lsgctl.lint.rules.secrets import SECRET_NAME, is_literal_secret, secret_variable
from lsgctl.recipe import Recipe, Secret
from lsgctl.recipe.amend import amended
from lsgctl.recipe.flatten import flatten


def lock_text(recipe: Recipe, inherited: Mapping[str, str]) -> str:
    """`inherited` are the shell's variables that changed the launch; without them it would not repeat."""
    pinned = replace(without_literal_secrets(recipe), engine=with_release(recipe.engine))
    shell = {name: text for name, text in inherited.items() if not SECRET_NAME.search(name)}
    return (
        f"# As launched at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC. "
        f"`lsgctl serve` runs this file.\n{flatten(pinned, shell)}"
    )


def without_literal_secrets(recipe: Recipe) -> Recipe:
    """Each becomes a reference to a variable of its name."""
    literal = [each for each in recipe.settings.values() if is_literal_secret(each, recipe.catalog)]
    roles = {name: role._replace(recipe=without_literal_secrets(role.recipe)) for name, role in recipe.roles.items()}
    return replace(amended(recipe, {each.key: Secret("env", secret_variable(each)) for each in literal}), roles=roles)
