"""What a CUDA device has once for all layers: pinned memory, streams, the hand-off's state and the stream buffer."""

import ctypes

import torch

from lsg_engine.gpu.library import Compiler, check, error_text, link_library
from lsg_engine.gpu.waiting import Patience
from lsg_engine.pool.library import Link
from lsg_engine.settings import Settings

_OLDEST = (8, 0)


class Gpu:
    def __init__(self, device: torch.device, settings: Settings) -> None:
        self.device = device
        self.compiler = self._compiler()
        self.native = link_library(self.compiler)
        self.patience = Patience.on_this_host(settings.stall_seconds)
        self.state = torch.zeros(self.native.lsg_gpu_state_bytes(), dtype=torch.uint8, device=device)
        self.just_captured: object = None
        """The layer of the last step, if that step went into a CUDA graph."""
        self._buffer_budget = 0 if settings.gpu_prefill_min_tokens == 0 else settings.prefill_buffer_mb << 20
        self._buffers: list[torch.Tensor] = []
        self._half_bytes = 0
        self._pinned: dict[int, tuple[torch.Tensor, int]] = {}
        self.streams, self._dma, index = ctypes.c_void_p(), ctypes.c_void_p(), self.state.device.index or 0
        self.check(self.native.lsg_streams_create(index, self.streams))
        self.check(self.native.lsg_dma_create(index, settings.pool_inflight, self._dma))
        calls = {name: getattr(self.native, f"lsg_dma_{name}") for name in ("copy", "mark", "wait")}
        self.link = Link(
            context=self._dma, **{name: ctypes.cast(call, ctypes.c_void_p) for name, call in calls.items()}
        )

    @property
    def stream(self) -> int:
        return torch.cuda.current_stream().cuda_stream

    @property
    def capturing(self) -> bool:
        return torch.cuda.is_current_stream_capturing()

    def make_current(self) -> None:
        """Sends the calling thread's CUDA calls to this GPU. A new thread would use the first GPU."""
        torch.cuda.set_device(self.state.device)

    def synchronize(self) -> None:
        torch.cuda.synchronize(self.device)

    def join_link(self) -> None:
        """Waits for the experts that the last step copies for the next. A graph's replay would not wait by itself."""
        self.check(self.native.lsg_streams_join(self.streams, self.stream))

    def expect_experts(self, expert_bytes: int, experts: int) -> None:
        """Has the stream buffer, once it is taken, suit this layer too. Layers' experts may differ in size."""
        places = min(max(1, self._buffer_budget // 2 // expert_bytes), experts)
        self._half_bytes = max(self._half_bytes, places * expert_bytes)

    def stream_buffer(self, expert_bytes: int, experts: int) -> torch.Tensor | None:
        """VRAM for at least two experts that have no slot. Take it before SGLang sizes its KV cache."""
        if not self._buffer_budget:
            return None
        self.expect_experts(expert_bytes, experts)
        # A layer that was not expected, such as a draft model's, gets a buffer of its own only if it has to.
        if not self._buffers or len(self._buffers[-1]) < 2 * expert_bytes:
            self._buffers.append(torch.empty(2 * self._half_bytes, dtype=torch.uint8, device=self.device))
        return self._buffers[-1]

    @property
    def buffer_bytes(self) -> int:
        return sum(map(len, self._buffers))

    def pin(self, memory: torch.Tensor) -> int:
        """Locks host memory for the GPU, once, and returns its address as the GPU sees it."""
        if memory.data_ptr() not in self._pinned:
            seen = ctypes.c_void_p()
            if error := self.native.lsg_gpu_pin(memory.data_ptr(), memory.numel(), seen):
                done = sum(each.numel() for each, _ in list(self._pinned.values()))
                cause = error_text(self.compiler, error)
                raise MemoryError(
                    f"CUDA cannot pin more than {done / 2**30:.1f} GiB of host memory ({cause}). "
                    "WSL2 allows about half of the RAM; elsewhere, check ulimit -l, or Docker's --ulimit memlock"
                )
            self._pinned[memory.data_ptr()] = memory, seen.value or 0
        return self._pinned[memory.data_ptr()][1]

    def unpin(self, memory: torch.Tensor) -> None:
        if self._pinned.pop(memory.data_ptr(), None):
            self.check(self.native.lsg_gpu_unpin(memory.data_ptr()))

    def check(self, error: int) -> None:
        check(self.compiler, error)

    def close(self) -> None:
        self.native.lsg_dma_destroy(self._dma)
        self.native.lsg_streams_destroy(self.streams)
        while self._pinned:
            self.check(self.native.lsg_gpu_unpin(self._pinned.popitem()[0]))

    def _compiler(self) -> Compiler:
        capability = torch.cuda.get_device_capability(self.device)
        if torch.version.hip or capability < _OLDEST:
            name = torch.cuda.get_device_name(self.device)
            raise ValueError(f"the engine needs an NVIDIA GPU of SM80 or later, not {name}")
        return Compiler.for_gpu(capability)
