"""Runs lsgctl's own commands on the tests' stand-in for SGLang, whose speed can be chosen."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

_MOCK_ENGINE = Path(__file__).parents[2] / "tests/support/mock_engine"
_NVIDIA_SMI = """#!/bin/sh
[ $1 = --query-gpu=driver_version ] && exec echo 580.95.05
[ $1 = -L ] || for index in 0 1 2 3; do echo "$index, GPU-$index, NVIDIA B200, 10.0, 183359, 183000"; done
"""


def mock_environment(folder: Path, pace: dict[str, Any]) -> dict[str, str]:
    """The variables under which a recipe starts the stand-in with this MOCK_PACE, on four cards that do not exist."""
    (package := folder / "stand-ins/lsg_engine").mkdir(parents=True, exist_ok=True)
    for name, text in {"__init__": "", "prepare": "", "toolchain": """print('{"tools": "none"}')"""}.items():
        (package / f"{name}.py").write_text(text)
    (tool := package.with_name("nvidia-smi")).write_text(_NVIDIA_SMI)
    tool.chmod(0o755)
    return {
        "PYTHONPATH": f"{_MOCK_ENGINE}{os.pathsep}{package.parent}",
        "PATH": f"{package.parent}{os.pathsep}{os.environ['PATH']}",
        "CUDA_VISIBLE_DEVICES": "0,1,2,3",
        "MOCK_PACE": json.dumps(pace),
    }


def run_on_mock(arguments: list[str], pace: dict[str, Any]) -> Any:
    """What the command prints as JSON. It runs in a folder of its own, and leaves nothing behind."""
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | mock_environment(Path(folder), pace) | {"XDG_STATE_HOME": folder}
        command = [sys.executable, "-m", "lsgctl", *arguments, "--format", "json"]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)
