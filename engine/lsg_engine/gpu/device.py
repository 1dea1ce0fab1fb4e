"""One CUDA device's end of the pool: pinned memory, the DMA link, and the hand-off's state."""

import ctypes

import torch

from lsg_engine.gpu.library import library
from lsg_engine.pool.library import Link
from lsg_engine.settings import Settings

_OLDEST = (8, 0)


class Gpu:
    def __init__(self, device: torch.device, settings: Settings) -> None:
        capability = torch.cuda.get_device_capability(device)
        if torch.version.hip or capability < _OLDEST:
            raise ValueError(
                f"the engine needs an NVIDIA GPU of SM80 or later, not {torch.cuda.get_device_name(device)}"
            )
        self.device = device
        self.native = library(capability)
        self.patience_ns = int(settings.stall_seconds * 1e9)
        self.state = torch.zeros(self.native.lsg_gpu_state_bytes(), dtype=torch.uint8, device=device)
        self._pinned: dict[int, tuple[torch.Tensor, int]] = {}
        self._dma = ctypes.c_void_p()
        self.check(self.native.lsg_dma_create(self.state.device.index, settings.pool_inflight, self._dma))
        calls = (self.native.lsg_dma_copy, self.native.lsg_dma_mark, self.native.lsg_dma_wait)
        self.link = Link(self._dma, *(ctypes.cast(call, ctypes.c_void_p) for call in calls))

    def pin(self, memory: torch.Tensor) -> int:
        """Locks host memory for the GPU, once, and returns its address as the GPU sees it."""
        if memory.data_ptr() not in self._pinned:
            seen = ctypes.c_void_p()
            if error := self.native.lsg_gpu_pin(memory.data_ptr(), memory.numel(), seen):
                done = sum(each.numel() for each, _ in self._pinned.values())
                raise MemoryError(
                    f"cannot pin more than {done / 2**30:.1f} GiB of host memory for the experts: {self._text(error)}. "
                    "Free some RAM, or raise the limit on locked memory (ulimit -l; in Docker, --ulimit memlock=-1)."
                )
            self._pinned[memory.data_ptr()] = memory, seen.value or 0
        return self._pinned[memory.data_ptr()][1]

    def check(self, error: int) -> None:
        if error:
            raise RuntimeError(f"the engine's CUDA call failed: {self._text(error)}")

    def close(self) -> None:
        self.native.lsg_dma_destroy(self._dma)
        while self._pinned:
            self.check(self.native.lsg_gpu_unpin(self._pinned.popitem()[0]))

    def _text(self, error: int) -> str:
        return str(self.native.lsg_gpu_error_text(error).decode())
