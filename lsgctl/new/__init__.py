"""Makes a recipe for a model and a host: `lsgctl new`."""

from lsgctl.new.recipe import NewRecipe, Wishes, new_recipe
from lsgctl.new.refusal import NothingFits

__all__ = ["NewRecipe", "NothingFits", "Wishes", "new_recipe"]
