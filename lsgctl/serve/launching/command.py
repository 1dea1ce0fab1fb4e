"""What starts one process of a run. It is made once, so that a restart repeats the launch, secrets included."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lsgctl.serve.launching import environment
from lsgctl.serve.launching.download import after_steps, download_steps
from lsgctl.serve.launching.hidden_arguments import hide
from lsgctl.serve.launching.hub_cache import Download
from lsgctl.serve.launching.processes import Process
from lsgctl.serve.redact import Redactor


class Command(NamedTuple):
    """`reports` is the folder for the plugin's status files, and `download` the model's place in the hub's cache."""

    process: Process
    argv: list[str]
    env: dict[str, str]
    api_key: str | None
    reports: Path
    download: Download | None


def command_for(process: Process, shell: Mapping[str, str], reports: Path, download: Download | None) -> Command:
    """Reads the process's secrets, and adds what supervision needs."""
    env, argv = environment.environment(process, shell, reports)
    argv, hidden = hide(argv, Redactor(environment.secrets(process, shell)))
    argv = after_steps(download_steps(process.recipe, process.python), argv)
    key = process.recipe.get("args.api-key")
    api_key = key and (key.secret.reveal(shell) if key.secret else key.text)
    return Command(process, argv, env | hidden, api_key, reports, download)
