"""Compares what recipes mean: across files, folders, git revisions and engine releases."""

from lsgctl.diff.compare import Change, compare
from lsgctl.diff.sides import Comparison, diff

__all__ = ["Change", "Comparison", "compare", "diff"]
