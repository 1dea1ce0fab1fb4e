"""The CPU in a GPU's place: slots in RAM, and the same plans and fills. It gains nothing but shows the pool at work."""

import torch

from lsg_engine.cpu import CpuExperts
from lsg_engine.pool.library import plan_map
from lsg_engine.pool.pool import Pool, Slots


class HostLayer:
    def __init__(self, pool: Pool, cpu: CpuExperts, slots: Slots) -> None:
        self._pool = pool
        self._index = pool.add_layer(cpu, slots)
        self._in_slots = CpuExperts(cpu.workers, slots)

    def step(self, x: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor, rows_per_request: int) -> torch.Tensor:
        mailbox, layout = self._pool.mailbox, plan_map(ids.numel())
        request = torch.tensor([self._index, *ids.shape, rows_per_request], dtype=torch.int32)
        at = mailbox.map
        for offset, tensor in ((at.request, request), (at.x, x), (at.ids, ids), (at.weights, weights)):
            mailbox.field(offset, tensor.dtype, *tensor.shape).copy_(tensor)
        self._pool.answer()
        plan = mailbox.field(at.plan, torch.int32, layout.size)
        out = self._in_slots.forward(x, plan[layout.slot_of_pair : layout.order].view(ids.shape), weights)
        if plan[layout.cpu_pairs]:
            out = mailbox.field(at.out, torch.float32, *x.shape) + out
        return out.to(x.dtype)
