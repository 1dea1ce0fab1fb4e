"""Outside programs that judge our output."""

import os
import shutil
import subprocess

import pytest


def tool(name):
    if not (path := shutil.which(name)):
        (pytest.fail if os.environ.get("LSGCTL_TEST_TOOLS") else pytest.skip)(f"{name} is not installed")
    return path


def run_tool(name, *arguments, **options):
    command = [tool(name), *map(str, arguments)]  # llama.cpp's tools print tokens that are cut within a character.
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done
