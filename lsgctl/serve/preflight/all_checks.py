"""Runs the checks of engine, host and model before a start."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from lsgctl.serve.launching import environment
from lsgctl.serve.launching.hub_cache import Download
from lsgctl.serve.launching.processes import Process
from lsgctl.serve.preflight import host_checks, installation, model_files
from lsgctl.serve.redact import Redactor


def check(
    processes: Sequence[Process],
    shell: Mapping[str, str],
    redact: Redactor,
    warn: Callable[[str], None],
    *,
    thorough: bool,
) -> list[Download | None]:
    """Runs the checks, and returns each process's download. Unless `thorough`, only the shell is checked."""
    downloads, warnings = [], []
    servers = [process.recipe for process in processes if not process.is_router]
    for process in processes:
        env = environment.environment(process, shell, Path())[0]
        warnings += [
            f"{name}={redact(value)} is inherited from the shell and changes this launch"
            for name, value in environment.inherited(process, shell).items()
        ]
        try:
            if thorough:
                warnings += host_checks.check_paths(process.recipe)
                installed = installation.probe(process.python, env, "engine")
                warnings += filter(None, [installation.check_engine(process.recipe, process.python, installed)])
                warnings += () if process.is_router else host_checks.check_host(process, env, servers, installed)
            downloads.append(model_files.check_model(process.recipe, process.python, env) if thorough else None)
        finally:
            for warning in dict.fromkeys(warnings):
                warn(warning)
            warnings.clear()
    return downloads
