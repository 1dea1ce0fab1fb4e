import ast
import os
import subprocess
import sys


def test_the_kernels_under_tritons_interpreter():
    command = [sys.executable, "-m", "tests.support.gpu_kernels"]
    printed = subprocess.check_output(command, env=os.environ | {"TRITON_INTERPRET": "1"}, text=True)
    assert max(ast.literal_eval(printed).values()) < 5e-3
