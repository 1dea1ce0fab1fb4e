"""The GPU's matrix kernels against float64: on a GPU if there is one, and otherwise emulated."""

import pytest
import torch
from lsg_engine.formats import Fp8, Mxfp4, Nvfp4
from lsg_engine.formats.gguf import GGUF_FORMATS
from lsg_engine.spec import ACTIVATION_KINDS, Activation, ExpertSpec, ExpertWeights, Formats, Matrix

from tests.support.experts import FORMATS
from tests.support.gguf_blocks import types_in_ci
from tests.support.in_ci import only_in_ci
from tests.support.rig import GPU_OR_EMULATOR, routing

SOME_BLOCKS = (3, 30, 90)


def both_kernels(pool, batches=(1, 3, 8, 30, 47, 60, 90)):
    """The worst error, in blocks of each size that has code of its own."""
    errors = []
    for tokens in batches:
        pool.step(routing(tokens, 2, experts=2))
        errors.append(pool.error)
    assert pool.counters.cpu_experts == 0
    return max(errors)


@pytest.fixture
def on_gpu(rig_on):
    return lambda spec, parts=1: rig_on(
        GPU_OR_EMULATOR, spec=spec, parts=parts, experts=2, LK_POOL_SLOTS=1, LK_GPU_PREFILL_MIN_TOKENS=1
    )


@pytest.mark.parametrize(
    "name", only_in_ci(FORMATS, "bf16", "fp8-channel", "fp8-block-128", "mxfp4", "nvfp4", "int4-32", "asymmetric-32")
)
def test_each_format_in_uneven_stripes(on_gpu, name):
    format = FORMATS[name]
    odd = {1: 3, 16: 16}.get(format.column_multiple, 0)  # Rows that do not start on 16 bytes, where a format has them.
    assert both_kernels(on_gpu(ExpertSpec.uniform(160 + odd, 160 + odd, format), parts=2)) < 8e-3


@pytest.mark.parametrize(
    "name", only_in_ci(["bf16", "fp8-block-128", "mxfp4", "nvfp4", "int4-32", "asymmetric-128-fp16"], "bf16", "mxfp4")
)
def test_whole_tiles_and_rows_longer_than_the_pipeline(on_gpu, name):
    assert both_kernels(on_gpu(ExpertSpec.uniform(512, 128, FORMATS[name]))) < 8e-3


@pytest.mark.parametrize(
    "name",
    only_in_ci(
        ["fp16", "mxfp4", "asymmetric-128-fp16", "fp8-channel", "nvfp4", "int4-32", "int4-128-fp16"],
        "fp16",
        "asymmetric-128-fp16",
    ),
)
def test_fp16_activations(on_gpu, name):
    assert both_kernels(on_gpu(ExpertSpec.uniform(128, 64, FORMATS[name], dtype=torch.float16))) < 1.5e-3


@pytest.mark.parametrize("kind", ACTIVATION_KINDS[1:])
def test_each_activation_with_a_bias(on_gpu, kind):
    assert both_kernels(on_gpu(ExpertSpec.uniform(32, 64, Mxfp4(), Activation(kind, 1.702, 1.5), True), parts=2)) < 8e-3


@pytest.mark.parametrize("name", ["bf16", "nvfp4"])
def test_experts_without_a_gate(on_gpu, name):
    spec = ExpertSpec.uniform(160, 160, FORMATS[name], Activation("relu2", gated=False), has_bias=name == "bf16")
    assert both_kernels(on_gpu(spec, parts=2)) < 8e-3


@pytest.mark.parametrize("name", types_in_ci("Q4_K"))
def test_each_gguf_type_in_uneven_stripes(on_gpu, name):
    """Rows of small blocks end inside a step."""
    format = GGUF_FORMATS[name]
    hidden, inner = (256, 768) if format.block_cols == 256 else (288, 160)
    assert both_kernels(on_gpu(ExpertSpec.uniform(hidden, inner, format), parts=2), SOME_BLOCKS) < 8e-3


@pytest.mark.long
@pytest.mark.parametrize("name", ["Q6_K", "IQ2_S", "Q8_0"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_gguf_rows_with_more_steps_than_warps(on_gpu, name, dtype):
    spec = ExpertSpec.uniform(7 * 256, 256, GGUF_FORMATS[name], dtype=dtype)
    assert both_kernels(on_gpu(spec)) < 1.1 * torch.finfo(dtype).eps


@pytest.mark.parametrize("names", ["Q2_K IQ4_NL bf16", pytest.param("mxfp4 IQ1_M MXFP4", marks=pytest.mark.long)])
def test_three_formats_in_one_expert(on_gpu, names):
    formats = Formats(*((FORMATS | GGUF_FORMATS)[name] for name in names.split()))
    spec = ExpertSpec(256, 96, formats, Activation("swiglu_oai", 1.702, 1.5), has_bias=True)
    assert both_kernels(on_gpu(spec, parts=2), SOME_BLOCKS) < 8e-3


def test_every_zero_point(on_gpu):
    pool = on_gpu(ExpertSpec.uniform(512, 128, FORMATS["asymmetric-128-fp16"]))
    for expert in range(2):
        pool.store.write_part(expert, "down", "zeros", (torch.randperm(512) % 16).half())
    assert both_kernels(pool) < 1.5e-2


@pytest.mark.parametrize("format", [Mxfp4(), Nvfp4(), Fp8()], ids=lambda format: format.name)
@pytest.mark.parametrize("size", [2.0**-20, 2.0**14])
def test_weights_far_from_the_usual_size(rig_on, format, size):
    pool = rig_on(GPU_OR_EMULATOR, spec=ExpertSpec.uniform(512, 128, format), parts=1, LK_GPU_PREFILL_MIN_TOKENS=1)
    usual = pool.store.read(0)
    down: Matrix = format.quantize(format.decode(usual.down) * size)
    pool.store.write(0, ExpertWeights(usual.gate, usual.up, down))
    pool.step([[0]])
    assert pool.error < 8e-3
