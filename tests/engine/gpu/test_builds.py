"""The CUDA code compiles for the oldest cards. ptxas refuses any instruction that they lack."""

import pytest
import torch
from lsg_engine.formats import FORMATS
from lsg_engine.gpu import library
from lsg_engine.layout import ExpertLayout
from lsg_engine.spec import ExpertSpec

AMPERE = (8, 0)


# Between them, these two use every instruction in ptx.cuh but one width of load. The emulator builds all formats.
@pytest.mark.parametrize(("name", "dtype"), [("mxfp4", torch.bfloat16), ("fp8", torch.float16)])
def test_the_kernels_compile_for_sm80(name, dtype):
    layout = ExpertLayout(ExpertSpec.uniform(2048, 768, FORMATS[name], dtype=dtype))
    built = library.compile_step(library.Compiler.for_gpu(AMPERE), layout)
    assert [b"sm_80" in each.read_bytes() for each in built.values()] == [True] * 3


def test_the_link_compiles_for_sm80():
    assert b"lsg_dma_copy" in library.compile_link(library.Compiler.for_gpu(AMPERE)).read_bytes()
