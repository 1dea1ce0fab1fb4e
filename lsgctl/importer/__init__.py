"""Turns launch scripts, pages and other tools' recipes into ours. It reads them and runs nothing."""

from lsgctl.importer.found import Found, Remark
from lsgctl.importer.sources import find_launches
from lsgctl.importer.writer import write_recipe

__all__ = ["Found", "Remark", "find_launches", "write_recipe"]
