"""Finds what is wrong with a recipe before any weights load."""

from lsgctl.lint.check import lint, lint_paths

__all__ = ["lint", "lint_paths"]
