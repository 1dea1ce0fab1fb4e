"""A replay gives torch's own bits, whether a kernel or torch repeats the operation."""

from itertools import product

import pytest
import torch
from lsg_cpu.recording import Recording
from lsg_engine import placement
from lsg_engine.cpu import Workers
from lsg_engine.cpu.linear import CpuLinear

TYPES = torch.bfloat16, torch.float16, torch.float32
NATIVE = {
    "add": lambda x, y: x + y,
    "scale": lambda x, y: x * 0.22,
    "convert": lambda x, y: x.to(y.dtype, copy=True),
    "residual": lambda x, y: x + y.to(x.dtype) * -1.7,
}
OTHERS = {
    "broadcast": lambda x, y: x + y[:1],
    "strided": lambda x, y: x[:, ::2] * 0.5,
    "transposed": lambda x, y: x.T.contiguous(),
    "alpha": lambda x, y: torch.add(x, y, alpha=3),
    "number": lambda x, y: x + 0.1,
    "product": lambda x, y: x * y,
    "integers": lambda x, y: (x > 0).int() * 0.5,
}


class TorchCalls(torch.overrides.TorchFunctionMode):
    count = 0

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.count += 1
        return func(*args, **kwargs or {})


@pytest.fixture(scope="module")
def workers():
    return Workers(placement.plan(1))


def values(dtype):
    """Sizes from subnormal to infinite, in rows that fill no whole vector."""
    return (torch.randn(3, 333) * 10.0 ** torch.randint(-44, 40, (3, 333)).where(torch.rand(333) < 0.3, 0)).to(dtype)


@pytest.mark.parametrize("name", NATIVE | OTHERS)
def test_a_replay_on_new_values_is_what_torch_computes(workers, name):
    compute = (NATIVE | OTHERS)[name]
    for types in product(TYPES, TYPES):
        recording = Recording(workers, [])
        inputs = [recording.input_like(values(dtype)) for dtype in types]
        with recording.running():
            result = compute(*inputs)
        for each in inputs:
            each.copy_(values(each.dtype))
        with TorchCalls() as calls:
            recording.replay()
        torch.testing.assert_close(result, compute(*inputs), rtol=0, atol=0, equal_nan=True)
        if types[0] == types[1]:
            assert bool(calls.count) == (name in OTHERS)


def test_a_kernel_that_fails_ends_the_replay_with_its_cause(workers):
    table = CpuLinear.of_weight(workers, torch.randn(4, 32).bfloat16())
    recording = Recording(workers, [])
    ids = recording.input_like(torch.tensor([1]))
    with recording.running():
        table.rows(ids) * 2.0
    ids.fill_(9)
    with pytest.raises(RuntimeError, match="there is no row 9 among 4"):
        recording.replay()
