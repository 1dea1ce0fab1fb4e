"""The server to talk to: one of lsgctl's runs, or any URL."""

import os
import re
from typing import NamedTuple

from lsgctl.errors import LsgctlError
from lsgctl.recipe.secrets import API_KEY_VARIABLE
from lsgctl.serve.records import runs
from lsgctl.serve.records.api_key import api_key_of

_URL = re.compile(r"https?://\S+")


class Endpoint(NamedTuple):
    """`run_id` is None for a server that was named by its URL."""

    url: str
    api_key: str | None
    run_id: str | None = None


def names_a_server(text: str) -> bool:
    """Whether the text is a URL or a run's name, and so is no prompt. A run that has ended counts too."""
    return bool(_URL.fullmatch(text)) or (bool(text) and any(run.answers_to(text) for run in runs.all_runs()))


def find_endpoint(name: str | None) -> Endpoint:
    """The named server, or the only one that runs. Raises if that server cannot answer now."""
    shell_key = os.environ.get(API_KEY_VARIABLE)
    if name and _URL.fullmatch(name):
        return Endpoint(name.rstrip("/").removesuffix("/v1"), shell_key)
    run = runs.find(name, live_only=True)
    if run.is_arm:
        raise LsgctlError(f"{run.id} belongs to `lsgctl ab`, `bench` or `tune`, and a chat would spoil the measurement")
    if run.state not in ("ready", "damaged"):
        raise LsgctlError(f"{run.id} is {run.state}, and cannot answer now", hint=f"see `lsgctl logs {run.id}`")
    return Endpoint(run.url, api_key_of(run) or shell_key, run.id)
