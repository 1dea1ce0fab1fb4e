"""Where a recipe's VRAM and RAM go."""

from lsgctl.fit.budget import GIB, Budget, Fit, fit
from lsgctl.fit.shape import Shape, shape_of

__all__ = ["GIB", "Budget", "Fit", "Shape", "fit", "shape_of"]
