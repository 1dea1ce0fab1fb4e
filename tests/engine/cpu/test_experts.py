import os
import time
from itertools import product
from pathlib import Path

import pytest
import torch
from lsg_engine import placement
from lsg_engine.cpu import CpuExperts, Workers, isa
from lsg_engine.cpu.library import CHOICES, Choices
from lsg_engine.cpu.linear import CpuLinear
from lsg_engine.formats import Bf16, Mxfp4
from lsg_engine.runtime import Runtime
from lsg_engine.settings import Settings
from lsg_engine.spec import ACTIVATION_KINDS, UNGATED_KINDS, Activation, ExpertSpec, Formats

from tests.support.experts import FORMATS, error_against_float64, random_batch, random_matrix, random_store

*OLDER_ISAS, NEWEST_ISA = isa.available()


@pytest.fixture(scope="module", params=[*OLDER_ISAS, pytest.param(NEWEST_ISA, marks=pytest.mark.fast)])
def workers(request):
    return Workers(placement.plan(3), power_saving=True, isa=request.param)


def tolerance(workers):
    """BF16 instructions round the inner activations and the decoded weights, as a GPU does."""
    return 8e-3 if workers.isa in ("avx512_bf16", "amx") else 2e-4


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("hidden", "inner", "parts"), [(256, 128, 1), (1157, 75, 1), (97, 419, 3), (1, 1, 1)])
def test_matches_float64_on_odd_shapes(workers, name, hidden, inner, parts):
    multiple = FORMATS[name].column_multiple
    spec = ExpertSpec.uniform(-(-hidden // multiple) * multiple, -(-inner // multiple) * multiple, FORMATS[name])
    store = random_store(spec, 5, parts)
    experts = CpuExperts(workers, store)
    for tokens in (1, 2, 5, 13, 90):
        batch = random_batch(store, tokens, 1 if hidden == 1 else 3)
        assert error_against_float64(experts.forward(*batch), store, *batch) < tolerance(workers) * (
            1 + (hidden == 1) * 9
        )


@pytest.mark.parametrize("name", ["fp8-block-128", "mxfp4", "nvfp4", "int4-32", "asymmetric-32"])
@pytest.mark.parametrize("tokens", [1, 30])
def test_each_code_counts_at_its_own_value(workers, name, tokens):
    """Random weights hardly ever have FP8's subnormals, and a wrong small code would drown among large ones."""
    store = random_store(ExpertSpec.uniform(64, 64, FORMATS[name]), 1)
    experts, batch = CpuExperts(workers, store), random_batch(store, tokens, 1)
    # FP8's 127 is NaN.
    signs, count = (0x80, 127) if FORMATS[name].bits == 8 else (0x88, 128)
    for code in range(count):
        # Random signs, or all rows would share one sum, which may cancel.
        codes = store.read(0).down.codes.view(torch.uint8).random_(256) & signs ^ code
        if not FORMATS[name].code_values(codes).any():
            codes[:, ::2] += 1  # An error is relative, so the result must not be zero.
        store.write_part(0, "down", "codes", codes)
        if FORMATS[name].has_zeros:
            store.write_part(0, "down", "zeros", store.read(0).down.zeros.random_(16))
        assert error_against_float64(experts.forward(*batch), store, *batch) < 3 * tolerance(workers), code


@pytest.mark.parametrize("kind", ACTIVATION_KINDS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_activations_with_biases(workers, kind, dtype):
    store = random_store(ExpertSpec.uniform(96, 160, Mxfp4(), Activation(kind, 1.702, 1.5), True, dtype), 4, parts=2)
    batch = random_batch(store, 21, 2)
    assert error_against_float64(CpuExperts(workers, store).forward(*batch), store, *batch) < tolerance(workers)


@pytest.mark.parametrize("kind", UNGATED_KINDS)
def test_experts_without_a_gate(workers, kind):
    store = random_store(ExpertSpec.uniform(96, 160, Mxfp4(), Activation(kind, gated=False), True), 4, parts=2)
    assert store.nbytes < 0.7 * random_store(ExpertSpec.uniform(96, 160, Mxfp4(), has_bias=True), 4, parts=2).nbytes
    for tokens in (1, 21):
        batch = random_batch(store, tokens, 2)
        assert error_against_float64(CpuExperts(workers, store).forward(*batch), store, *batch) < tolerance(workers)


def test_padded_invalid_and_repeated_ids(workers):
    store = random_store(ExpertSpec.uniform(64, 32, Bf16()), 4)
    x, _, weights = random_batch(store, 3, 3)
    ids = torch.tensor([[-1, 4, 2**30], [1, -1, 3], [2, 2, 2]])
    weights[0] = torch.nan
    out = CpuExperts(workers, store).forward(x, ids, weights)
    assert not out[0].any()
    assert error_against_float64(out, store, x, ids, weights) < tolerance(workers)


@pytest.mark.parametrize("name", ["bf16", "mxfp4"])
def test_a_nan_stays_in_its_own_token(workers, name):
    store = random_store(ExpertSpec.uniform(96, 96, FORMATS[name]), 2)
    x, ids, weights = random_batch(store, 3, 2)
    x[1, 7] = torch.nan
    assert CpuExperts(workers, store).forward(x, ids, weights).isnan().any(dim=1).tolist() == [False, True, False]


def test_long_and_empty_batches(workers):
    store = random_store(ExpertSpec.uniform(32, 32, Bf16()), 3)
    experts, batch = CpuExperts(workers, store), random_batch(store, 2100, 2)
    assert error_against_float64(experts.forward(*batch), store, *batch) < tolerance(workers)
    assert experts.forward(*random_batch(store, 0, 2)).shape == (0, 32)


def test_the_result_does_not_depend_on_the_workers(workers):
    store = random_store(ExpertSpec.uniform(256, 192, Bf16()), 8, parts=2)
    batch = random_batch(store, 9, 4)
    alone = CpuExperts(Workers(placement.plan(1), isa=workers.isa), store).forward(*batch)
    assert all(torch.equal(CpuExperts(workers, store).forward(*batch), alone) for _ in range(20))


@pytest.mark.parametrize("name", ["bf16", "fp8-block-128", "mxfp4"])
def test_the_result_depends_neither_on_the_choices_nor_on_slow_workers(workers, name):
    store = random_store(ExpertSpec.uniform(421 if name == "bf16" else 416, 256, FORMATS[name]), 4, parts=2)
    seats = tuple(placement.Seat(0, (), is_slow=worker > 2) for worker in range(6))
    team = Workers(placement.Placement(seats), isa=workers.isa)
    for tokens in (1, 3):
        batch = random_batch(store, tokens, 2)
        want, experts = CpuExperts(workers, store).forward(*batch), CpuExperts(team, store)
        for numbers in product(*(range(len(options)) for options in CHOICES.values())):
            team.fix_choices(Choices(*numbers))
            assert torch.equal(experts.forward(*batch), want), numbers


@pytest.mark.parametrize(
    "spec",
    [
        *(ExpertSpec.uniform(75, 101, Bf16(), Activation(kind, 1.702, 1.5), True) for kind in ACTIVATION_KINDS),
        ExpertSpec.uniform(96, 160, Mxfp4(), Activation("relu2", gated=False), True, torch.float16),
        ExpertSpec(160, 96, Formats(*(FORMATS[name] for name in ("nvfp4", "fp8-block-32", "int4-32")))),
    ],
)
def test_tasks_by_matrix_give_the_same_result(workers, spec):
    store = random_store(spec, 4, parts=2)
    experts = CpuExperts(workers, store)
    for tokens in (1, 15):
        x, ids, weights = random_batch(store, tokens, 3)
        ids[0, 0], ids[-1, 1], ids[1:2] = -1, ids[-1, 2], -1  # A gap, a repeated expert, and a token with no expert.
        results = []
        for tasks in ("fused", "by_matrix"):
            workers.fix_choices(Choices(tasks=CHOICES["tasks"].index(tasks), fetch_while_waiting=1))
            results.append(experts.forward(x, ids, weights))
        workers.fix_choices(None)
        assert torch.equal(*results)


@pytest.mark.parametrize("tokens", [1, 7, 200])
def test_dense_product(workers, tokens):
    x, weight = torch.randn(tokens, 131).bfloat16(), torch.randn(75, 131).bfloat16()
    torch.testing.assert_close(CpuLinear.of_weight(workers, weight)(x), (x.double() @ weight.double().T).bfloat16())


@pytest.mark.parametrize("name", ["fp8-block-128", "mxfp4", "nvfp4", "int4-32"])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_quantised_dense_product_is_that_of_its_decoded_weights(workers, name, dtype):
    weight, format = torch.randn(1203, 160).to(dtype), FORMATS[name]
    linear, decoded = (
        CpuLinear.of_weight(workers, weight, format),
        format.decode(format.quantize(weight), torch.float64),
    )
    for batch in (1,), (2, 3), (100,), (0,):
        x = torch.randn(*batch, 160).to(dtype)
        want = x.double() @ decoded.T
        assert (linear(x) - want).norm() <= 5e-3 * want.norm()


@pytest.mark.parametrize("name", FORMATS)
def test_a_dense_layer_gives_its_rows_and_writes_into_a_wider_tensor(workers, name):
    format = FORMATS[name]
    matrix = random_matrix(format, 75, 160)
    linear, decoded = CpuLinear(workers, matrix, format, torch.bfloat16), format.decode(matrix)
    ids = torch.randint(75, (2, 37), dtype=torch.int32)
    torch.testing.assert_close(linear.rows(ids, torch.float32), decoded[ids])
    x, wide = torch.randn(100, 160).bfloat16(), torch.zeros(100, 90).bfloat16()
    linear(x, wide[:, 5:80])
    assert torch.equal(wide, torch.nn.functional.pad(linear(x), (5, 10)))
    assert (linear(x) - x.float() @ decoded.T).norm() < 5e-3 * wide.norm()


def test_a_dense_layer_refuses_a_missing_row_and_a_wrong_output(workers):
    linear = CpuLinear.of_weight(workers, torch.ones(4, 8).bfloat16())
    for row in (-1, 4):
        with pytest.raises(RuntimeError, match=f"no row {row} among 4"):
            linear.rows(torch.tensor([0, row]))
    with pytest.raises(ValueError, match="cannot write"):
        linear(torch.ones(2, 8).bfloat16(), torch.ones(2, 3).bfloat16())


def test_each_matrix_has_a_format_of_its_own(workers):
    formats = Formats(*(FORMATS[name] for name in ("mxfp4", "fp8-block-32", "int4-32")))
    store = random_store(ExpertSpec(160, 96, formats), 4, parts=2)
    for tokens in (1, 3, 40):
        batch = random_batch(store, tokens, 3)
        assert error_against_float64(CpuExperts(workers, store).forward(*batch), store, *batch) < tolerance(workers)


@pytest.mark.parametrize("name", ["mxfp4", "nvfp4", "int4-32", "asymmetric-32", "asymmetric-128-fp16"])
def test_int8_activations_are_close_and_do_differ(workers, name):
    coarse = Workers(placement.plan(2), power_saving=True, isa=workers.isa, int8_activations=True)
    store = random_store(ExpertSpec.uniform(416, 160, FORMATS[name]), 3)
    for tokens in (50, 3, 1):
        batch = random_batch(store, tokens, 2)
        assert error_against_float64(out := CpuExperts(coarse, store).forward(*batch), store, *batch) < 2e-2
    assert not torch.equal(out, CpuExperts(workers, store).forward(*batch))


def test_a_wrong_batch_is_refused(workers):
    store = random_store(ExpertSpec.uniform(32, 32, Bf16()), 3)
    x, ids, weights = random_batch(store, 2, 2)
    with pytest.raises(ValueError, match="bfloat16"):
        CpuExperts(workers, store).forward(x.float(), ids, weights)


def test_an_instruction_set_that_the_cpu_lacks_is_named():
    with pytest.raises(ValueError, match=r"LSG_CPU_ISA=neon .* has avx2"):
        Workers(placement.plan(1), isa="neon")


def worker_after_a_job(plan, power_saving):
    """The team, and its second thread's CPUs and state."""
    before = set(os.listdir("/proc/self/task"))
    team = Workers(plan, power_saving)
    (thread,) = set(os.listdir("/proc/self/task")) - before
    assert CpuLinear.of_weight(team, torch.ones(32768, 1024).bfloat16())(torch.ones(1, 1024).bfloat16()).eq(1024).all()
    time.sleep(0.6)
    return team, os.sched_getaffinity(int(thread)), Path(f"/proc/self/task/{thread}/stat").read_text().split()[2]


@pytest.mark.parametrize(("power_saving", "state"), [(True, "S"), (False, "R")])
def test_workers_are_pinned_and_sleep_only_when_saving_power(power_saving, state):
    plan = placement.plan(2)
    assert worker_after_a_job(plan, power_saving)[1:] == (set(plan.seats[1].cpus), state)


def test_a_worker_that_cannot_be_pinned_is_reported_and_does_not_spin():
    team, _, state = worker_after_a_job(placement.Placement((placement.Seat(0, (1023,)),) * 2), power_saving=False)
    (warning,) = Runtime(Settings(), team, torch.device("cpu")).warnings
    assert (state, warning.startswith("Linux would not pin 1 of the engine's threads")) == ("S", True)
