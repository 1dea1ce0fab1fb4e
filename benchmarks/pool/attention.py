"""Two stand-ins for the rest of a Qwen3-30B layer. Each takes about as long as the real one does on an H100."""

import torch

from benchmarks.models.random_model import HEAD_SIZE, HEADS, KV_HEADS, SHAPE

_CYCLES, _CYCLES_A_TOKEN = 110_000, 600
_SMALL_KERNELS, _SMALL_KERNEL_CYCLES = 8, 5_000


def busy_wait(x: torch.Tensor) -> None:
    """One kernel, which no copy beside it can slow."""
    torch.cuda._sleep(_CYCLES + _CYCLES_A_TOKEN * len(x))


class AttentionOfGemms:
    """The real projections, and short waits for the other kernels."""

    def __init__(self) -> None:
        shapes = ((HEADS + 2 * KV_HEADS) * HEAD_SIZE, SHAPE.hidden), (SHAPE.hidden, HEADS * HEAD_SIZE)
        self._qkv, self._out = (torch.randn(shape, dtype=torch.bfloat16, device="cuda") for shape in shapes)

    def __call__(self, x: torch.Tensor) -> None:
        queries = (x @ self._qkv.T)[:, : HEADS * HEAD_SIZE]
        for _ in range(_SMALL_KERNELS):
            torch.cuda._sleep(_SMALL_KERNEL_CYCLES)
        torch.mm(queries, self._out.T)
