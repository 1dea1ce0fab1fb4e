"""Starts inside/worker.py in the engine's interpreter, and talks to it."""

import json
import os
import select
import signal
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from lsgctl.catalog.engines import is_engine_variable
from lsgctl.lint.deep.verdict import Unchecked
from lsgctl.recipe.secrets import SECRET_NAME
from lsgctl.search_paths import script_command, without_working_folder

_START_SECONDS, _IMPORT_SECONDS = 120, 600
_DISTRIBUTIONS = ("sglang", "lsglang")
_FOLDERS_THAT_IMPORTS_MAKE = (
    "TMPDIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "FLASHINFER_WORKSPACE_BASE",
    "XDG_CACHE_HOME",
    "SGLANG_CACHE_DIR",
    "TILELANG_CACHE_DIR",
)
_ELSEWHERE = "name the engine's interpreter with --python, or under `engines` in the site file"
_PACKAGE = str(Path(__file__).with_name("inside") / "__init__.py")
_LOADER = f"""
import importlib, importlib.util
spec = importlib.util.spec_from_file_location("lsgctl_deep", {_PACKAGE!r})
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
importlib.import_module("lsgctl_deep.worker").main()
"""


class Interpreter:
    """One process of one interpreter. Once it has failed, every question raises `Unchecked` with the same cause."""

    def __init__(self, python: str, search_paths: Mapping[str, str], folder: Path) -> None:
        self.python = python
        self._failure: Unchecked | None = None
        self._versions: dict[str, str] | None = None
        self._log = TemporaryFile(dir=folder)  # noqa: SIM115
        self._process: subprocess.Popen[bytes] | None = None
        # The worker runs in an empty folder, so that it neither reads nor changes the working folder.
        program = os.path.abspath(python) if os.sep in python else python
        try:
            self._process = subprocess.Popen(
                [*script_command(program, _LOADER), *_DISTRIBUTIONS],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                env=_environment(search_paths, folder),
                cwd=folder,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            self._failure = Unchecked(f"cannot run the engine's interpreter {python}: {error.strerror}", _ELSEWHERE)

    def version(self, distribution: str) -> str:
        """The installed release, which is found without importing the engine."""
        if self._versions is None:
            self._versions = self._exchange(None, _START_SECONDS)["versions"]
        if distribution not in self._versions:
            raise Unchecked(f"{distribution} is not installed for {self.python}", _ELSEWHERE, is_other_release=True)
        return self._versions[distribution]

    def ask(self, launch: Mapping[str, Any]) -> dict[str, Any]:
        """The worker's answer about one launch. It may have to wait for an import of the engine."""
        answer = self._exchange(launch, launch["seconds"] + _IMPORT_SECONDS)
        if failure := answer.get("failure"):
            raise Unchecked(f"lint cannot drive the engine that {self.python} has: {failure}")
        return answer

    def close(self) -> None:
        """Ends the process and its forks."""
        if self._process:
            with self._process, suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._log.close()

    def _exchange(self, request: Mapping[str, Any] | None, seconds: float) -> dict[str, Any]:
        if self._failure:
            raise self._failure
        assert self._process and self._process.stdin and self._process.stdout
        if request is not None:
            with suppress(BrokenPipeError):
                self._process.stdin.write(json.dumps(request).encode() + b"\n")
        cause = f"it did not answer within {seconds} s"
        while select.select([self._process.stdout], [], [], seconds)[0]:
            if not (line := self._process.stdout.readline()):
                self._log.seek(0)
                cause = (self._log.read().decode(errors="replace").strip().splitlines() or ["it ended at once"])[-1]
                break
            with suppress(ValueError):  # A wrapper around the interpreter may print lines of its own.
                if isinstance(answer := json.loads(line), dict):
                    return answer
        self._failure = Unchecked(f"cannot run the engine's interpreter {self.python}: {cause}", _ELSEWHERE)
        raise self._failure


def _environment(search_paths: Mapping[str, str], folder: Path) -> dict[str, str]:
    """The shell's variables without secrets or the engine's variables, so that only the recipe is judged."""
    shell = {
        name: value
        for name, value in os.environ.items()
        if not (is_engine_variable(name) or SECRET_NAME.search(name) or name.startswith(("HF_", "HUGGINGFACE_")))
    }
    env = without_working_folder({**shell, **search_paths})
    if "PYTHONPATH" in env:  # The process runs in another folder.
        env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, filter(None, env["PYTHONPATH"].split(os.pathsep))))
    return env | {
        "CUDA_VISIBLE_DEVICES": "",
        "HIP_VISIBLE_DEVICES": "",
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(folder / "hub"),
        **dict.fromkeys(_FOLDERS_THAT_IMPORTS_MAKE, str(folder)),
        "SGLANG_PLUGINS": "none",  # An allow-list that no plugin is on.
        "SGLANG_HOST_IP": "127.0.0.1",
        "OMP_NUM_THREADS": "1",
    }
