"""Where a recipe's VRAM and RAM go."""

from lsgctl.fit.budget import Budget, Fit
from lsgctl.fit.calculation import fit
from lsgctl.fit.shape import Shape, shape_of
from lsgctl.fit.sizing import GIB

__all__ = ["GIB", "Budget", "Fit", "Shape", "fit", "shape_of"]
