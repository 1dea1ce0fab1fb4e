"""Asks the engine's interpreter what it has: the right release, and our plugin."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from lsgctl.catalog import EngineRef
from lsgctl.catalog.engines import traits_of
from lsgctl.catalog.releases import host_of, version_of
from lsgctl.errors import LsgctlError
from lsgctl.recipe import Recipe
from lsgctl.search_paths import script_command, without_working_folder

_PROBE = Path(__file__).with_name("probe.py")
_PROBE_SECONDS = 120
_MODULES = ("*.py", "*.pyc", "*.so", "*/__init__.*")


def probe(python: str, env: Mapping[str, str], *question: str) -> dict[str, Any]:
    """Runs probe.py in the engine's interpreter with the arguments `question`, and returns its answer."""
    return ask([*script_command(python, _PROBE.read_text(encoding="utf-8")), *question], env)


def ask(command: Sequence[str], env: Mapping[str, str]) -> dict[str, Any]:
    """Runs a command of the engine's interpreter, and returns the JSON of its last line."""
    python, env = command[0], without_working_folder(env)
    try:
        done = subprocess.run(
            command, env=env, capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
        return dict(json.loads(done.stdout.splitlines()[-1]))
    except OSError as error:
        cause = error.strerror
    except subprocess.TimeoutExpired:
        cause = f"it did not answer within {_PROBE_SECONDS} s"
    except (IndexError, ValueError, TypeError):
        cause = (done.stderr.strip().splitlines() or ["it is not a Python interpreter"])[-1]
    raise LsgctlError(
        f"cannot run the engine's interpreter {python}: {cause}", hint="check --python, or `engines` in the site file"
    )


def check_engine(recipe: Recipe, python: str, found: Mapping[str, Any]) -> str | None:
    """Raises unless the probe `found` the recipe's engine in the right release. Returns a warning in case of doubt."""
    if not found["safe_path"] and (module := next(chain(*map(Path().glob, _MODULES)), None)):
        message = f"{python} is older than Python 3.11, so it could import {module} from the working folder"
        raise LsgctlError(message, hint="start it from a folder without Python files, or use a newer Python")
    return _check_release(recipe, python, found)


def _check_release(recipe: Recipe, python: str, found: Mapping[str, Any]) -> str | None:
    engine = recipe.engine
    wanted: EngineRef = host_of(engine)
    traits = traits_of(engine.name)
    distribution = traits.distribution
    elsewhere = "or name its interpreter with --python, or under `engines` in the site file"
    if recipe.role == "router":
        if "sglang_router" not in found["modules"]:
            raise LsgctlError(f"SGLang's router is not installed for {python}", hint="pip install sglang-router")
        return None
    installed = found["versions"].get(distribution)
    if installed is None and ("sglang" not in found["modules"] or found["versions"]):
        other = "".join(f", which has {name} {version}" for name, version in found["versions"].items())
        install = traits.install or f"install {distribution}"
        raise LsgctlError(
            f"{distribution} is not installed for {python}{other}", recipe.locate("engine"), f"{install}, {elsewhere}"
        )
    if traits.plugin and traits.plugin.entry_point not in found["plugins"]:
        message = f"the bundled engine is not installed for {python}"
        raise LsgctlError(message, recipe.locate("engine"), "install lsgctl there too")
    if wanted.release is None:
        return None
    if installed is None or version_of(wanted.release) is None:
        return (
            f"the recipe is for {wanted}, and whether the installed "
            f"{installed or 'source tree'} is that build is not known"
        )
    if version_of(wanted.release) != version_of(installed):
        message = f"the recipe is for {wanted}, and {python} has {distribution} {installed}"
        hint = (
            f"`lsgctl diff --new-engine {engine.name}@{installed}` shows what changes; "
            f"add --engine {engine.name}@{installed}, {elsewhere}"
        )
        raise LsgctlError(message, recipe.locate("engine"), hint)
    return None
