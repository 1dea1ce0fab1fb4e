"""A GPU host with a driver and g++, whose only nvcc is the one that pip installed."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from lsg_engine import toolkit

KERNEL = """
#include <cub/cub.cuh>
__global__ void kernel(int* out) { *out = cuda::std::plus<>()(1, 2); }
"""
SGLANGS_KERNEL = """
import torch
from sglang.kernels.jit.utils.arch import override_jit_cuda_arch
from sglang.kernels.ops.moe.moe_align import _jit_moe_align_module
with override_jit_cuda_arch(8, 6):
    _jit_moe_align_module(torch.int32)
"""


@pytest.fixture
def only_pips(tmp_path, monkeypatch):
    folders = [folder for folder in os.environ["PATH"].split(os.pathsep) if not Path(folder, "nvcc").exists()]
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("CUDA_", "LIBRARY_PATH"))}
    monkeypatch.setattr(os, "environ", kept | {"PATH": os.pathsep.join(folders), "XDG_CACHE_HOME": str(tmp_path)})
    monkeypatch.setattr(toolkit, "_SYSTEM_HOME", str(tmp_path / "absent"))
    subprocess.run(["g++", "-shared", "-x", "c++", os.devnull, "-o", tmp_path / "libcuda.so.1"], check=True)
    monkeypatch.setattr(toolkit, "_driver", lambda: tmp_path / "libcuda.so.1")


def test_the_engine_finds_it(only_pips):
    assert Path(toolkit.nvcc()).is_relative_to(sys.prefix)


def test_a_kernel_compiles_and_links_as_sglang_and_flashinfer_would_do_it(only_pips, tmp_path):
    for _ in range(2):  # As each of a server's processes does.
        toolkit.offer_to_sglang()
    home = Path(os.environ["CUDA_HOME"])
    (tmp_path / "kernel.cu").write_text(KERNEL)
    compile = [home / "bin/nvcc", "-arch=sm_86", "-Xcompiler", "-fPIC", "-c", "kernel.cu"]
    link = ["g++", "-shared", "kernel.o", f"-L{home}/lib64", f"-L{home}/lib64/stubs", "-lcudart", "-lcuda"]
    for command in compile, link:
        done = subprocess.run(command, cwd=tmp_path, env=os.environ, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    assert shutil.which("ninja")


@pytest.mark.long
@pytest.mark.skipif(version("sglang") >= "1", reason="it has no override_jit_cuda_arch")
def test_sglang_builds_and_loads_a_kernel_of_its_own(only_pips, tmp_path):
    toolkit.offer_to_sglang()
    env = os.environ | {"HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", SGLANGS_KERNEL], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    (build,) = tmp_path.rglob("build.ninja")
    assert f"nvcc = {env['CUDA_HOME']}/bin/nvcc" in build.read_text()


def test_a_toolkit_of_the_users_comes_first(only_pips, tmp_path):
    (own := tmp_path / "own/bin/nvcc").parent.mkdir(parents=True)
    own.touch(0o755)
    os.environ["CUDA_HOME"] = str(tmp_path / "own")
    toolkit.offer_to_sglang()
    assert (toolkit.nvcc(), os.environ["CUDA_HOME"]) == (str(own), str(tmp_path / "own"))


def test_doctor_finds_it(only_pips, tmp_path):
    from lsgctl.doctor import _for_gpus
    from lsgctl.serve.installation import probe

    os.environ["CUDA_HOME"] = str(tmp_path / "absent")
    assert next(_for_gpus(probe(sys.executable, os.environ, "engine")["nvcc"])) == ("nvcc", "ok", toolkit.nvcc())
