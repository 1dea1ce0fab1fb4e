"""Finds the server's command inside wrappers such as exec, env, numactl and docker run."""

import os
import re
from collections.abc import Callable

from lsgctl.importer.found import FoundLaunch, Remark, Text, Unknown

RunScript = Callable[[Text, dict[str, Text], str | None], None]
_SERVER_MODULES = ("sglang.launch_server", "sglang.srt.entrypoints.http_server")
_PYTHON = re.compile(r"python[\d.]*")
_SHELLS = ("bash", "sh", "zsh")
# Wrappers that can be dropped without changing how the server runs.
_HARMLESS = ("exec", "nohup", "time", "command", "setsid", "stdbuf", "uv", "conda", "poetry", "pixi", "sudo", "env")
# Wrappers that do change it, so the user is told that they are dropped.
_WITH_EFFECT = ("numactl", "taskset", "timeout", "nice", "srun", "nsys", "chrt", "ionice", "mpirun")
_CONTAINERS = ("docker", "podman", "nerdctl")
_DOCKER_SWITCH = re.compile(
    r"-[ditP]+|--(?:rm|detach|interactive|tty|privileged|init|read-only|no-healthcheck|publish-all)"
)
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


class Assigning(Unknown):
    """A word NAME=VALUE whose value is unknown, and whose `name` is known."""

    name: str


class Unwrapper:
    """Takes the wrappers off one command."""

    def __init__(self, line: int, notes: list[Remark], run_script: RunScript) -> None:
        self._line, self._notes, self._run_script = line, notes, run_script
        self._faults: list[Remark] = []

    def launch(self, words: list[Text], env: dict[str, Text], image: str | None = None) -> FoundLaunch | None:
        """The launch, if the command starts a server. A script inside it, as with `bash -c`, goes to `run_script`."""
        program = _program(words[0]) if words else ""
        if program in _CONTAINERS and "run" in words[1:3]:
            return self._container(words[words.index("run") + 1 :], env)
        if program in (*_HARMLESS, *_WITH_EFFECT):
            return self._wrapped(program, words[1:], dict(env), image)
        if program in _SHELLS:
            at = next(
                (at for at, word in enumerate(words[:-1]) if isinstance(word, str) and re.fullmatch(r"-\w*c", word)),
                None,
            )
            if at:
                self._run_script(words[at + 1], env, image)
            return None
        argv = _server_arguments(program, words)
        return None if argv is None else FoundLaunch(self._line, env, argv, image, faults=self._faults)

    def _wrapped(self, wrapper: str, words: list[Text], env: dict[str, Text], image: str | None) -> FoundLaunch | None:
        known = (*_HARMLESS, *_WITH_EFFECT, *_CONTAINERS, *_SHELLS)
        for at, word in enumerate(words):
            if wrapper in ("env", "sudo") and (assignment := _as_assignment(word)):
                env[assignment[0]] = assignment[1]
            elif wrapper == "env" and word in ("-i", "--ignore-environment"):
                env.clear()
            elif wrapper == "env" and at and words[at - 1] in ("-u", "--unset"):
                env.pop(str(word), None)
            elif _program(word) in known or _server_arguments(_program(word), words[at:]) is not None:
                if (launch := self.launch(words[at:], env, image)) and wrapper in (*_WITH_EFFECT, "sudo"):
                    self._notes.append(
                        Remark(
                            self._line,
                            f"the launch ran under {wrapper}, which a recipe cannot express, so it is dropped",
                        )
                    )
                return launch
            elif wrapper == "env" and isinstance(word, Unknown):
                self._faults += word.reasons
        return None

    def _container(self, words: list[Text], shell: dict[str, Text]) -> FoundLaunch | None:
        """Reads the words after `docker run`: options, the image, then the command."""
        env: dict[str, Text] = {}
        entrypoint: list[Text] = []
        words = list(words)
        while words and (isinstance(words[0], Unknown) or words[0].startswith("-")):
            option = words.pop(0)
            if isinstance(option, Unknown):
                self._faults += option.reasons
                return self.launch(words, env) or self._container(words, shell)
            if _DOCKER_SWITCH.fullmatch(option):
                continue
            short = re.fullmatch(r"(-[a-z])=?(.+)", option, re.DOTALL)
            name, has_value, attached = (short[1], "=", short[2]) if short else option.partition("=")
            value = attached if has_value else words.pop(0) if words else ""
            if name in ("-e", "--env"):
                key, text = _as_assignment(value) or (str(value), shell.get(str(value)))
                self._faults += value.reasons if isinstance(value, Unknown) and not isinstance(value, Assigning) else ()
                if text is None:
                    reason = f"${key} is passed to the container but is not set; export it, or use --unset {key}"
                    text = Unknown((Remark(self._line, reason),), key)
                env[key] = text
            elif name == "--env-file":
                self._faults.append(
                    Remark(self._line, "--env-file holds variables that import cannot see; write them as -e")
                )
            elif name == "--entrypoint":
                entrypoint = [value] if value else []
            elif name in ("-v", "--volume", "--mount"):
                self._notes.append(
                    Remark(self._line, "mounts are not imported, so the recipe's paths are those inside the container")
                )
        return self.launch([*entrypoint, *words[1:]], env, str(words[0])) if words else None


def _program(word: Text) -> str:
    return os.path.basename(word) if isinstance(word, str) else ""


def _as_assignment(word: Text) -> tuple[str, Text] | None:
    if isinstance(word, Assigning):
        return word.name, Unknown(*word)
    match = _ASSIGNMENT.fullmatch(word) if isinstance(word, str) else None
    return (match[1], match[2]) if match else None


def _server_arguments(program: str, words: list[Text]) -> list[Text] | None:
    """The server's arguments, if the words start SGLang. The interpreter may be an unknown such as `$PYTHON`."""
    if program in ("sglang", "lsglang", "") and words[1:2] == ["serve"] and words[0] != "":
        rest = words[2:]
        return ["--model-path", *rest] if rest and not (isinstance(rest[0], str) and rest[0].startswith("-")) else rest
    if words and (_PYTHON.fullmatch(program) or isinstance(words[0], Unknown)):
        for at, word in enumerate(words[1:6], 1):
            is_module = word in _SERVER_MODULES and words[at - 1] == "-m"
            if is_module or word == f"-m{_SERVER_MODULES[0]}" or str(word).endswith("sglang/launch_server.py"):
                return words[at + 1 :]
    return None
