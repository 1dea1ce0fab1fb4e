import ast
import os
import shutil
import subprocess
import sys

import pytest
import torch
import triton
from lsg_engine.formats import FORMATS
from lsg_engine.gpu import kernels, library
from lsg_engine.gpu.experts import DECODE_TILES, PREFILL_TILES, GpuExperts
from lsg_engine.layout import ExpertLayout
from lsg_engine.spec import ExpertSpec
from triton.backends.compiler import GPUTarget


def test_the_kernels_under_tritons_interpreter():
    command = [sys.executable, "-m", "tests.support.gpu_kernels"]
    printed = subprocess.check_output(command, env=os.environ | {"TRITON_INTERPRET": "1"}, text=True)
    assert max(ast.literal_eval(printed).values()) < 5e-3


class Ampere:
    """As much of a driver as Triton needs to compile."""

    def get_current_target(self):
        return GPUTarget("cuda", 80, 32)

    def get_current_device(self):
        return "ampere"

    def get_current_stream(self, _):
        return 0


@pytest.mark.parametrize("name", FORMATS)
def test_the_kernels_compile_for_sm80_and_fit_the_smallest_cards(monkeypatch, name):
    compiled = []
    monkeypatch.setattr(triton.runtime.driver, "_active", Ampere())
    for kernel in (kernels.gate_and_up, kernels.down):
        compile_only = lambda *args, run=kernel.run, **named: compiled.append(run(*args, **named | {"warmup": True}))  # noqa: E731
        monkeypatch.setattr(kernel, "run", compile_only)
    layout = ExpertLayout(ExpertSpec(2048, 768, FORMATS[name]))
    experts, x = GpuExperts(layout, "cpu"), torch.zeros(2, 2048, dtype=torch.bfloat16)
    batch = experts.batch(x, torch.zeros(2, 8), torch.zeros(16, dtype=torch.int32))
    for tiles in (DECODE_TILES, PREFILL_TILES):
        experts.run(batch, torch.zeros(1, layout.nbytes, dtype=torch.uint8), torch.zeros(1, 3).int(), tiles)
    assert [".target sm_80" in each.asm["ptx"] for each in compiled] == [True] * 4
    assert max(each.metadata.shared for each in compiled) <= 99 * 1024


@pytest.mark.skipif(not shutil.which(library.nvcc()), reason="needs nvcc")
def test_the_hand_off_compiles_for_sm80():
    assert b"sm_80" in library.compiled((8, 0)).read_bytes()
