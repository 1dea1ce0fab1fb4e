"""The runtime beside a GPU: slots in VRAM, pinned stores, and a listener that answers the GPU's reports."""

import torch

from lsg_engine import memory
from lsg_engine.cpu import CpuExperts, Workers
from lsg_engine.formats.base import Format, Matrix
from lsg_engine.gpu.device import Gpu
from lsg_engine.gpu.layer import GpuLayer
from lsg_engine.gpu.library import compile_step
from lsg_engine.gpu.linear import GpuLinear, compile_linear
from lsg_engine.layout import ExpertLayout
from lsg_engine.pinning import Pinning
from lsg_engine.placement import Placement
from lsg_engine.pool import Pool, Slots
from lsg_engine.pool.pool import Policy
from lsg_engine.pool.rules import Phase, Rules
from lsg_engine.runtime.base import Forward, Linear
from lsg_engine.runtime.pooled import Layer, PooledRuntime
from lsg_engine.settings import Settings
from lsg_engine.store import HostStore


class GpuRuntime(PooledRuntime):
    has_vram = True

    def __init__(
        self, settings: Settings, workers: Workers, device: torch.device, gpu: Gpu, policy: Policy | None
    ) -> None:
        super().__init__(settings, workers, device, Pool(settings, gpu.link, gpu.pin, policy))
        self._gpu = gpu
        self._gpu_layers: list[GpuLayer] = []
        self.pinning = Pinning(gpu, settings, workers.placement.threads)
        gpu.pin(self.pool.mailbox.memory)
        self._unpinned_threads += not self.pool.listen(workers.placement.seats[0].cpus, workers.turn)

    def add_resident_layer(self, store: HostStore) -> Forward:
        slots = Slots(store, store.experts, self.device)
        layer = GpuLayer(self._gpu, self.pool, CpuExperts(self.workers, store), slots, pinned=False)
        self.pool.seed(len(self.pool.layers) - 1, range(store.experts))
        self.pool.drain()
        for records in store.stripes:
            memory.give_back(records)

        def forward(*batch: torch.Tensor) -> torch.Tensor:
            x, ids, weights = store.spec.checked_batch(*batch)
            rules = Rules(self.phase is Phase.PROMPT, use_slots=True, drafts_use_slots=True, cpu_may_help=False)
            return layer.step(x, ids, weights, rules, self._rows) if len(x) else x.clone()

        return forward

    def linear(self, matrix: Matrix, format: Format, dtype: torch.dtype) -> Linear:
        return GpuLinear(self._gpu.compiler, matrix, format, dtype)

    def compile_linear(self, format: Format, dtype: torch.dtype) -> None:
        compile_linear(self._gpu.compiler, format, dtype)

    def leave_pinnable(self, nbytes: int) -> None:
        self.pinning.headroom += nbytes

    def ram_for_gpu(self, nbytes: int) -> torch.Tensor | None:
        if (address := self.pinning.pin_if_spare(memory.allocate(nbytes))) is None:
            return None
        device = self._gpu.state.device  # The Gpu keeps the pinned memory alive.
        storage = torch._C._construct_storage_from_data_pointer(address, device, nbytes)
        return torch.empty(0, dtype=torch.uint8, device=device).set_(storage, 0, (nbytes,))  # type: ignore[call-overload,no-any-return]

    def reserve(self, store: HostStore) -> None:
        if self.fill_path == "staged":
            self.pool.ring(store.layout.nbytes)
        self.pinning.take(store)
        self._gpu.expect_experts(store.layout.nbytes, store.experts)

    def compile_for(self, layout: ExpertLayout) -> None:
        compile_step(self._gpu.compiler, layout)

    def take_stream_buffer(self, store: HostStore) -> None:
        self._gpu.stream_buffer(store.layout.nbytes, store.experts)

    def begin_step(self) -> None:
        super().begin_step()
        self._gpu.join_link()

    def close(self) -> None:
        self.pinning.close()
        super().close()
        self._gpu.close()

    @property
    def pinned_bytes(self) -> int:
        return self.pinning.pinned_bytes

    @property
    def warnings(self) -> list[str]:
        return [*super().warnings, *filter(None, [self.pinning.warning])]

    @property
    def _stream_buffer_bytes(self) -> int:
        return self._gpu.buffer_bytes

    def _new_layer(self, cpu: CpuExperts[HostStore], slots: Slots) -> Layer:
        layer = GpuLayer(self._gpu, self.pool, cpu, slots, self.pinning.use(cpu.store))
        if self._gpu_layers:
            self._gpu_layers[-1].precede(layer)
            if cpu.store not in self.drafts:  # A draft's layers have passes of their own, and not always together.
                self._gpu_layers[-1].leave_gap_for(layer, self.routers)
        self._gpu_layers.append(layer)
        return layer

    def _reseat(self, placement: Placement) -> None:
        self.pool.stop_listening()  # The listener is the team's first worker, and sits on the first seat.
        super()._reseat(placement)
        self.pool.listen(placement.seats[0].cpus, self.workers.turn)

    def _synchronize(self) -> None:
        self._gpu.synchronize()
