"""What differs between engines, read from schema/engines.yaml. No other module tests for an engine's name."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lsgctl.files import read_data
from lsgctl.paths import ENGINE_DIR, SCHEMA_DIR

# Hides the GPUs from a CPU server, since SGLang chooses CUDA kernels whenever torch sees a GPU.
NO_GPUS = {"CUDA_VISIBLE_DEVICES": ""}


class Plugin(NamedTuple):
    """How to start an engine that is a plugin of SGLang, as the bundled one is."""

    entry_point: str  # Its name among SGLang's plugins.
    prepare_module: str  # Run with `python -m` as the server starts, to compile the CPU's kernels.
    toolchain_module: str  # Run with `python -m`, to choose and check the tools that compile GPU kernels.
    env: Mapping[str, str]  # Turns the plugin on.
    default_env: Mapping[str, str]  # Added unless the recipe sets it.
    rehearsal_env: Mapping[str, str]  # Makes the plugin build its layers with no GPU, threads or weights.
    live_env: Mapping[str, str]  # Makes the plugin take changes of settings from its status folder, for `tune`.
    status_variable: str  # Tells the plugin the folder for its status reports.


class EngineTraits(NamedTuple):
    """One entry of schema/engines.yaml."""

    distribution: str  # The Python package that has the server. The default is the engine's name.
    cpu_env: Mapping[str, str]  # What a launch with `device: cpu` needs.
    experts_in_ram_switches: Sequence[str]  # The variable that keeps experts in host RAM, then its older names.
    expert_memory: str  # Which formulas of fit/expert_memory.py apply.
    install: str | None = None  # How to install the engine, if "install DISTRIBUTION" would not do.
    image: str | None = None  # The container image; {release} and {tag} are filled in.
    amd_image_suffixes: Mapping[str, Mapping[str, str]] = {}  # What the tag ends in, by releases and AMD target.
    image_note: str | None = None  # Printed when an export uses `image`.
    image_repositories: Sequence[str] = ()  # The images whose tags name this engine's releases, without a registry.
    dates: Mapping[str, int] = {}  # The day of each release, as YYYYMMDD, from catalogs/dates.json.
    forked_from: str | None = None  # The SGLang release nearest to a fork. Its constraints hold for the fork too.
    plugs_into: str | None = None  # The server that a plugin runs in. The plugin's release is that server's.
    default_release: str | None = None
    plugin: Plugin | None = None
    support: Mapping[str, Any] = {}  # A plugin's own table of what it runs. engines.yaml names the file.
    support_file: Path | None = None


def engine_names() -> list[str]:
    """The engines that lsgctl knows by itself. A user's own catalog can add others."""
    return list(_table()["engines"])


@cache
def traits_of(name: str) -> EngineTraits:
    """The traits of the named engine. An engine that is not listed gets the defaults."""
    entry = {"distribution": name, **_table()["defaults"], **_table()["engines"].get(name, {})}
    entry["dates"] = json.loads((SCHEMA_DIR / "catalogs/dates.json").read_bytes()).get(name, {})
    if "plugin" in entry:
        entry["plugin"] = Plugin(**entry["plugin"])
    if "support" in entry:
        entry["support_file"] = ENGINE_DIR / entry["support"]
        entry["support"] = read_data(entry["support_file"])
    return EngineTraits(**entry)


def plugins() -> dict[str, Plugin]:
    """The engines that are plugins, by name."""
    return {name: plugin for name in engine_names() if (plugin := traits_of(name).plugin)}


def is_engine_variable(name: str) -> bool:
    """Whether a variable has an engine's prefix. No catalog lists other variables, so lint cannot judge them."""
    return name.startswith(tuple(_table()["variable_prefixes"]))


def empty_is_unset(name: str) -> bool:
    """Whether the engine that reads this variable treats an empty value as unset."""
    return name.startswith(tuple(_table()["empty_is_unset"]))


def control_variables() -> set[str]:
    """The variables by which lsgctl steers its plugin. A server must not inherit them from the user's shell."""
    names = {variable for name in engine_names() for variable in traits_of(name).cpu_env}
    return names.union(
        *((*each.env, *each.rehearsal_env, *each.live_env, each.status_variable) for each in plugins().values())
    )


@cache
def _table() -> Any:
    return read_data(SCHEMA_DIR / "engines.yaml")
