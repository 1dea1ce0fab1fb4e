"""Runs test_kernels.py in a process of its own, since neither way of standing in for a 3090 can be undone."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.support.rig import NEEDS_GPU

KERNEL_TESTS = str(Path(__file__).with_name("test_kernels.py"))


def run_kernel_tests(prelude="", **env):
    program = f"import sys, pytest\n{prelude}\nsys.exit(pytest.main(['-q', {KERNEL_TESTS!r}]))"
    done = subprocess.run([sys.executable, "-c", program], env=os.environ | env, capture_output=True, text=True)
    assert (done.returncode, "skipped" in done.stdout) == (0, False), done.stdout + done.stderr


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU runs them")
def test_the_kernels_match_float64_in_tritons_interpreter():
    run_kernel_tests(TRITON_INTERPRET="1")


@NEEDS_GPU
def test_the_kernels_match_float64_when_compiled_for_sm86():
    if torch.cuda.get_device_capability() <= (8, 6):
        pytest.skip("this card cannot pass for a later one, and test_kernels.py tests it as it is")
    run_kernel_tests("from lsg_ampere import as_sm86; as_sm86.install()")
