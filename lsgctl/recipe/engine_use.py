"""How a resolved recipe uses its engine: whether it loads a plugin, and where its experts live."""

from lsgctl.catalog.engines import Plugin, traits_of
from lsgctl.recipe.types import Recipe


def plugin_of(recipe: Recipe) -> Plugin | None:
    """The plugin that the recipe's server loads. A router runs no model, so it loads none."""
    return None if recipe.role == "router" else traits_of(recipe.engine.name).plugin


def keeps_experts_in_ram(recipe: Recipe) -> bool:
    """Whether the experts live in host RAM, as they do on the bundled engine and on Lsglang in its hybrid mode."""
    traits = traits_of(recipe.engine.name)
    switches = traits.experts_in_ram_switches
    if switches[0] not in recipe.catalog.variables:
        return False
    for key in (f"env.{name}" for name in switches):
        if recipe.get(key):
            return recipe.is_on(key)
    return traits.plugin is not None and switches[0] in traits.plugin.default_env
