"""The kernels' and the pool's own tests again, with the native code built under a sanitizer."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(("sanitizer", "library"), [("address", "libasan.so"), ("thread", "libtsan.so")])
def test_native_code_runs_clean(sanitizer, library):
    preload = subprocess.check_output(["g++", f"-print-file-name={library}"], text=True).strip()
    env = os.environ | {"CXX": f"env -u LD_PRELOAD g++ -fsanitize={sanitizer}", "OMP_NUM_THREADS": "1"}
    env |= {
        "LD_PRELOAD": f"{preload} libstdc++.so.6",
        "ASAN_OPTIONS": "detect_leaks=0",
        "TSAN_OPTIONS": "halt_on_error=1",
    }
    command = [sys.executable, "-m", "pytest", "-qsx", "tests/engine/cpu", "tests/engine/pool"]
    # Sanitizers cannot follow a GPU or its emulator's coroutines. Shapes are about bounds, and slow under TSan.
    command += ["-k", "not gpu and not odd_shapes" if sanitizer == "thread" else "not gpu"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[:4000]
