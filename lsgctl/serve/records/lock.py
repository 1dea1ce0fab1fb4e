"""The lock file: a recipe that repeats a launch exactly, with no secret in it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from lsgctl.catalog.releases import with_release
from lsgctl.checkpoint.revisions import is_commit
from lsgctl.masking import mask_passwords
from lsgctl.recipe import Recipe, Secret
from lsgctl.recipe.resolving.launch_settings import with_settings, without_literal_secrets
from lsgctl.recipe.secrets import SECRET_NAME, passwords_in_value
from lsgctl.recipe.writing.standalone import standalone_text


def lock_text(recipe: Recipe, inherited: Mapping[str, str]) -> str:
    """The text of the lock file. It includes `inherited`, the shell's variables that changed the launch."""
    secret = {name for name, text in inherited.items() if SECRET_NAME.search(name) or passwords_in_value(name, text)}
    pinned = replace(
        without_literal_secrets(recipe),
        engine=with_release(recipe.engine),
        description=mask_passwords(recipe.description),
    )
    shell = {
        name: Secret("env", name) if name in secret else text
        for name, text in inherited.items()
        if text or name not in secret
    }
    return (
        f"# As launched at {datetime.now(UTC):%Y-%m-%d %H:%M} UTC. "
        f"`lsgctl serve` runs this file.\n{standalone_text(pinned, shell)}"
    )


def at_its_commit(recipe: Recipe, commit: str | None) -> Recipe:
    """The recipe with the commit that its revision stands for. A branch would give other weights after a change."""
    # SGLang asks a tokenizer's own repository for the same revision, and roles may differ in their model.
    if not (commit and is_commit(commit)) or "prefill" in recipe.roles or recipe.get("args.tokenizer-path"):
        return recipe
    return with_settings(recipe, {"args.revision": commit})
