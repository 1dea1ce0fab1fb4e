"""The order in which lsgctl's parts may import each other, as docs/reference/structure.md gives it."""

import ast
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import lsgctl

ROOT = Path(lsgctl.__file__).parent
LOWEST_FIRST = [
    {"masking", "amounts"},
    {"paths", "terminal", "markdown", "search_paths"},
    {"problem"},
    {"errors"},
    {"files"},
    {"catalog", "host", "checkpoint", "transaction"},
    {"recipe"},
    {"render", "explain"},
    {"cluster"},
    {"fit"},
    {"placement"},
    {"expressions", "serve"},
    {"lint", "diff", "deploy", "doctor"},
    {"ab", "upgrade", "listing", "new", "importer"},
    {"chat", "tune"},
    {"cli"},
    {"__main__", "__init__"},
]
LEVEL = {part: level for level, parts in enumerate(LOWEST_FIRST) for part in parts}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}".split(".") for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name.split(".") for each in node.names)


def test_a_part_imports_only_lower_parts_and_never_an_engine():
    wrong = []
    for path in ROOT.rglob("*.py"):
        own = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for package, *inner in imports_of(path):
            upwards = package == "lsgctl" and inner[0] != own and LEVEL[inner[0]] >= LEVEL[own]
            runs_in_the_engine = path.is_relative_to(ROOT / "lint/deep/inside")
            if upwards or package in (("lsgctl",) if runs_in_the_engine else ("torch", "sglang", "lsg_engine")):
                wrong.append(f"{path.relative_to(ROOT)} imports {package}.{'.'.join(inner)}")
    assert wrong == []


def test_the_package_that_both_halves_import_needs_neither_of_them_nor_anything_heavy():
    files = (ROOT.parent / "engine/lsg_gguf").glob("*.py")
    imported = {package for path in files for package, *_ in imports_of(path)}
    assert imported - sys.stdlib_module_names == {"lsg_gguf", "huggingface_hub", "yaml"}


def module_of(names):
    """The module that an imported name is, or is defined in."""
    path = ROOT.parent.joinpath(*names)
    return names if path.is_dir() or path.with_suffix(".py").is_file() else names[:-1]


def test_no_modules_or_sub_packages_import_each_other_in_a_circle():
    """An import inside a function or under TYPE_CHECKING counts too."""
    needs = defaultdict(set)
    for path in ROOT.rglob("*.py"):
        own = path.relative_to(ROOT.parent).with_suffix("").parts
        for imported in (module_of(names) for names in imports_of(path) if names[0] == "lsgctl"):
            # Where the two paths part, one sibling depends on another. Importing a package runs its __init__.
            other = (*imported, "__init__")
            depth = next((at for at, pair in enumerate(zip(own, other, strict=False)) if pair[0] != pair[1]), None)
            if depth is not None:
                needs[".".join(own[: depth + 1])].add(".".join(other[: depth + 1]))
    assert "lsgctl.serve.records" in needs["lsgctl.serve.server"]
    TopologicalSorter(needs).prepare()  # Raises CycleError, which names the circle.
