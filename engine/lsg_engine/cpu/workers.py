"""A rank's team of CPU workers."""

import ctypes
import logging
import weakref

import torch

from lsg_engine.build import BuildError
from lsg_engine.cpu import isa as instruction_sets
from lsg_engine.cpu.library import Seat, library
from lsg_engine.placement import Placement

logger = logging.getLogger(__name__)


class Workers:
    """Threads for all seats but the first, which is the caller's. They spin when idle, unless `power_saving`."""

    def __init__(
        self, placement: Placement, power_saving: bool = False, isa: str = "auto", stall_seconds: float = 60
    ) -> None:
        self.placement = placement
        self.isa = compile_best(isa)
        self.native = library(self.isa)
        homes = {node: stripe for stripe, node in enumerate(placement.nodes)}
        cpus = [(ctypes.c_int32 * len(seat.cpus))(*seat.cpus) for seat in placement.seats]
        seats = [Seat(homes.get(seat.node, 0), len(own), own) for seat, own in zip(placement.seats, cpus, strict=True)]
        self.handle = self.native.lsg_workers_create(
            (Seat * len(seats))(*seats), len(seats), power_saving, stall_seconds
        )
        weakref.finalize(self, self.native.lsg_workers_destroy, self.handle).atexit = False

    @property
    def unpinned(self) -> int:
        """How many threads Linux would not keep on their CPUs. Those sleep between jobs."""
        return int(self.native.lsg_workers_unpinned(self.handle))

    def linear(self, x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        """x [..., K] times the transpose of a contiguous weight [N, K], all in bfloat16."""
        rows, cols = weight.shape
        if x.dtype != torch.bfloat16 or weight.dtype != x.dtype or x.shape[-1] != cols or not weight.is_contiguous():
            raise ValueError(f"cannot multiply {x.dtype} {tuple(x.shape)} by {weight.dtype} {tuple(weight.shape)}")
        x = x.contiguous()
        out = x.new_empty((*x.shape[:-1], rows))
        tokens = x.numel() // cols
        self.check(
            self.native.lsg_dense(self.handle, weight.data_ptr(), rows, cols, x.data_ptr(), tokens, out.data_ptr())
        )
        return out

    def check(self, status: int) -> None:
        if status:
            raise RuntimeError(f"the CPU experts failed: {self.native.lsg_workers_error(self.handle).decode()}")


def compile_best(wanted: str) -> str:
    """The instruction set whose library is now ready."""
    return _compiled(instruction_sets.candidates(wanted))


def _compiled(candidates: tuple[str, ...]) -> str:
    try:
        library(candidates[0])
    except BuildError:
        if len(candidates) == 1:
            raise
        older = _compiled(candidates[1:])
        logger.warning("The compiler cannot build the %s kernels, so the %s ones are used.", candidates[0], older)
        return older
    return candidates[0]
