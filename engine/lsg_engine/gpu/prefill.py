"""Long batches wholly on the GPU: experts that are not in slots stream through two buffers while it computes.

The host never waits for a layer's routing, so it runs ahead and the link stays busy through attention too. The price
is that an expert which no token chose is sent all the same.
"""

from itertools import pairwise

import torch

from lsg_engine.gpu import kernels
from lsg_engine.gpu.experts import PREFILL_TILES, Batch
from lsg_engine.gpu.layer import GpuLayer
from lsg_engine.pool import Pool


class _Buffer:
    def __init__(self, nbytes: int, device: torch.device) -> None:
        self.memory = torch.empty(nbytes, dtype=torch.uint8, device=device)
        self.filled, self.free = torch.cuda.Event(), torch.cuda.Event()  # type: ignore[no-untyped-call]


class Prefill:
    def __init__(self, pool: Pool, device: torch.device, megabytes: int) -> None:
        self._pool = pool
        self._device = device
        self._budget = megabytes << 20
        self._link = torch.cuda.Stream(device)  # type: ignore[no-untyped-call]
        self._buffers: list[_Buffer] = []
        self._places: dict[int, torch.Tensor] = {}
        self._seen: set[int] | None = None  # The layers since the GPU was last idle; None if it may be decoding.

    @property
    def nbytes(self) -> int:
        return sum(buffer.memory.numel() for buffer in self._buffers)

    def add_layer(self, layer: GpuLayer) -> None:
        """Reserves now, so that SGLang sizes its KV cache with the buffers counted."""
        expert_bytes, experts = layer.slots.layout.nbytes, layer.store.experts
        nbytes = min(max(1, self._budget // 2 // expert_bytes), experts) * expert_bytes
        if 2 * nbytes > self.nbytes:
            self._buffers = [_Buffer(nbytes, self._device) for _ in range(2)]
        self._places[layer.index] = torch.empty((experts, 2), dtype=torch.int32, device="cpu").pin_memory()

    def interrupt(self) -> None:
        """Steps may be queued on the GPU that will move experts between slots."""
        self._seen = None

    def forward(self, layer: GpuLayer, x: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        if self._seen is None or layer.index in self._seen:
            torch.cuda.current_stream().synchronize()
            self._seen = set()
        self._seen.add(layer.index)
        experts = layer.store.experts
        slot_of = self._pool.ready_slots(layer.index)
        resident = [(expert, slot) for expert, slot in enumerate(slot_of) if slot >= 0]
        streamed = [expert for expert, slot in enumerate(slot_of) if slot < 0]
        room = len(self._buffers[0].memory) // layer.slots.layout.nbytes
        places = self._places[layer.index]
        places.numpy()[:] = resident + [(expert, at % room) for at, expert in enumerate(streamed)]

        by_expert, order = ids.flatten().sort()
        starts = torch.searchsorted(
            by_expert, torch.arange(experts + 1, device=x.device, dtype=ids.dtype), out_int32=True
        )
        blocks = ids.new_empty((experts, 3))
        kernels.make_blocks[(experts,)](places, starts, blocks)
        batch = layer.kernels.batch(x, weights, order.int())
        batch.pair_out.zero_()  # A padded or invalid id is in no block.
        if resident:
            layer.kernels.run(batch, layer.slots.memory, blocks[: len(resident)], PREFILL_TILES)
        for first in range(0, len(streamed), room):
            self._stream(layer, batch, streamed[first : first + room], blocks[len(resident) + first :][:room])
        # An expert in a slot need not be sent for the next prompt, whichever it is.
        self._pool.seed(layer.index, streamed)
        return batch.pair_out.view(*ids.shape, -1).sum(1)

    def _stream(self, layer: GpuLayer, batch: Batch, experts: list[int], blocks: torch.Tensor) -> None:
        self._buffers.reverse()
        buffer, layout, compute = self._buffers[0], layer.slots.layout, torch.cuda.current_stream()
        slots = buffer.memory[: len(experts) * layout.nbytes].view(len(experts), -1)
        with torch.cuda.stream(self._link):
            self._link.wait_event(buffer.free)
            for at, count in _runs(experts, join=len(layout.fragments) == 1):
                for part, records in zip(layout.fragments, layer.store.fragments, strict=True):
                    target = slots[at : at + count, part.slot_offset : part.slot_offset + part.nbytes]
                    target.copy_(records[experts[at] : experts[at] + count], non_blocking=True)
            buffer.filled.record(self._link)
        compute.wait_event(buffer.filled)
        layer.kernels.run(batch, slots, blocks, PREFILL_TILES)
        buffer.free.record(compute)


def _runs(experts: list[int], join: bool) -> list[tuple[int, int]]:
    """(position, count) of each run of neighbours. One copy for a run spares the link a pause between them."""
    starts = [at for at, expert in enumerate(experts) if not (join and at and experts[at - 1] == expert - 1)]
    return [(start, end - start) for start, end in pairwise([*starts, len(experts)])]
