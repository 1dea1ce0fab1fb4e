"""GGUF's types on the CPU, against the `gguf` package. Only `make long` builds them for the older instruction sets."""

import ctypes
import mmap

import numpy
import pytest
import torch
from lsg_engine import placement
from lsg_engine.cpu import CpuExperts, Workers, isa
from lsg_engine.cpu.library import format_library
from lsg_engine.cpu.linear import CpuLinear
from lsg_engine.formats import Bf16
from lsg_engine.formats.base import Matrix
from lsg_engine.formats.gguf import GGUF_FORMATS
from lsg_engine.spec import ExpertSpec, Formats

from tests.support.experts import error_against_float64, random_batch, random_matrix, random_store

*OLDER_ISAS, NEWEST_ISA = isa.available()
each_type = pytest.mark.parametrize("format", GGUF_FORMATS.values(), ids=GGUF_FORMATS)


@pytest.fixture(scope="module", params=[*(pytest.param(old, marks=pytest.mark.long) for old in OLDER_ISAS), NEWEST_ISA])
def workers(request):
    workers = Workers(placement.plan(2), power_saving=True, isa=request.param)
    workers.compile_ahead(reversed(GGUF_FORMATS.values()))
    return workers


@pytest.fixture(scope="module")
def coarse(workers):
    return Workers(placement.plan(1), isa=workers.isa, int8_activations=True)


def tolerance(workers):
    """Tiles round the inner activations and the decoded weights to BF16, as a GPU does."""
    return 8e-3 if workers.isa == "amx" else 2e-4


def odd_width(format, blocks):
    """For small blocks, a width that is no multiple of 256."""
    return 256 * blocks + format.block_cols % 256 * 3


def before_a_guard_page(plane):
    """A copy that ends where unreadable memory begins."""
    size = -(-plane.numel() // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = torch.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), dtype=torch.uint8)
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.data_ptr() + size), mmap.PAGESIZE, 0) == 0
    return memory[size - plane.numel() : size].view(plane.shape).copy_(plane)


@each_type
def test_any_bits_decode_as_the_gguf_package_does(workers, format):
    """Random bytes reach every code and grid point. Bytes at the edges make zero, subnormal and infinite scales."""
    shape = 300, odd_width(format, 3) // format.block_cols * (format.code_bytes + format.scale_bytes)
    edges = torch.tensor([0, 0, 1, 2, 0x7B, 0x7C, 0x7F, 0x80, 0xFC, 0xFE, 0xFF], dtype=torch.uint8)
    matrix = format.split(torch.cat((torch.randint(256, shape, dtype=torch.uint8), edges[torch.randint(11, shape)])))
    ids = torch.cat((torch.randperm(600), torch.tensor([599, 0, 0])))
    with numpy.errstate(all="ignore"):
        want = format.decode(matrix)[ids]
    found = CpuLinear(workers, matrix, format, torch.bfloat16).rows(ids, torch.float32)
    assert torch.equal(found.isnan(), want.isnan())
    assert torch.equal(found.view(torch.int32)[~want.isnan()], want.view(torch.int32)[~want.isnan()])


@each_type
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_dense_product_is_that_of_the_decoded_weights_and_reads_no_further(workers, format, dtype):
    for rows, cols in (75, odd_width(format, 4)), (64, format.block_cols), (1, 256):
        stored = random_matrix(format, rows, cols)
        matrix = Matrix(*(before_a_guard_page(plane) for plane in (stored.codes, stored.scales) if plane is not None))
        linear, decoded = CpuLinear(workers, matrix, format, dtype), format.decode(stored, torch.float64)
        for tokens in (1, 2, 7, 17, 33, 150):
            x = torch.randn(tokens, cols).to(dtype)
            torch.testing.assert_close(
                linear(x).double(), x.double() @ decoded.T, rtol=8e-3, atol=4 * tolerance(workers)
            )


@each_type
def test_no_sum_overflows(workers, coarse, format):
    """Each byte repeated gives rows of the largest levels, and equal activations are all the largest integers."""
    matrix = random_matrix(format, 256, 256)
    blocks = format.join(matrix).unflatten(1, (-1, format.code_bytes + format.scale_bytes))
    for field, in_file, _ in format.places():
        if field.name in ("qs", "ql", "qh", "hmask"):
            blocks[..., in_file] = torch.arange(256)[:, None, None]
    matrix = format.split(blocks.flatten(1))
    decoded = format.decode(matrix, torch.float64)
    # The third row's integers have a low byte of -128.
    x = torch.stack((torch.ones(256), -torch.ones(256), torch.tensor([127.0] + [126.5] * 15).repeat(16))).half()
    for team in workers, coarse:
        linear = CpuLinear(team, matrix, format, torch.float16)
        for rows in *x.split(1), x, x.repeat(11, 1):
            assert (
                (linear(rows) - rows.double() @ decoded.T).abs() <= 5e-3 * rows.abs().double() @ decoded.abs().T
            ).all()


@each_type
def test_experts_match_float64(workers, coarse, format):
    store = random_store(ExpertSpec.uniform(odd_width(format, 2), odd_width(format, 2), format), 3, parts=2)
    for tokens in (60, 13, 3, 1):
        batch = random_batch(store, tokens, 2)
        exact, rounded = (CpuExperts(team, store).forward(*batch) for team in (workers, coarse))
        assert error_against_float64(exact, store, *batch) < tolerance(workers)
        assert error_against_float64(rounded, store, *batch) < 3e-2


@pytest.mark.parametrize("names", ["Q4_K Q4_K Q6_K", "IQ2_XS Q5_K Q5_1", "Q8_0 Q2_K BF16", "BF16 IQ1_M IQ4_NL"])
def test_gate_up_and_down_may_all_differ(workers, names):
    formats = Formats(*(GGUF_FORMATS.get(name, Bf16()) for name in names.split()))
    store = random_store(ExpertSpec(512, odd_width(formats.down, 1), formats, has_bias=True), 4)
    rounds_to_bf16 = "BF16" in names and workers.isa == "avx512_bf16"
    for tokens in (1, 5, 70):
        batch = random_batch(store, tokens, 3)
        error = error_against_float64(CpuExperts(workers, store).forward(*batch), store, *batch)
        assert error < (8e-3 if rounds_to_bf16 else tolerance(workers))


@pytest.mark.long
@each_type
def test_the_kernels_for_amx_compile_on_any_cpu(format):
    assert format_library("amx", format).lsg_kernels


def test_planes_that_do_not_belong_together_are_refused(workers):
    format = GGUF_FORMATS["Q6_K"]
    codes, scales = (matrix := random_matrix(format, 8, 512)).codes, matrix.scales
    for wrong in Matrix(codes), Matrix(codes, scales[:4]), Matrix(codes[:, :400].contiguous(), scales):
        with pytest.raises(ValueError, match="not those of one gguf-q6_k matrix"):
            CpuLinear(workers, wrong, format, torch.bfloat16)


@pytest.mark.parametrize("name", ["Q4_K", "Q6_K", "Q8_0"])
@pytest.mark.parametrize("tokens", [3, 40])
def test_zeros_give_zeros_and_a_nan_stays_in_its_own_token(workers, name, tokens):
    format, x = GGUF_FORMATS[name], torch.randn(tokens, 256).bfloat16()
    x[0], x[1, 7] = 0, torch.nan
    out = CpuLinear(workers, random_matrix(format, 40, 256), format, torch.bfloat16)(x)
    assert (out[0].any().item(), out[1].isnan().all().item(), out[2:].isnan().any().item()) == (False, True, False)
