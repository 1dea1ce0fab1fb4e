"""A layer's step on the GPU. It is kernels alone, with no call back to Python, so a CUDA graph can replay it."""

import torch

from lsg_engine.cpu import CpuExperts
from lsg_engine.gpu.device import Gpu
from lsg_engine.gpu.experts import DECODE_TILES, GpuExperts
from lsg_engine.pool import Pool, Slots
from lsg_engine.pool.library import plan_map


class GpuLayer:
    def __init__(self, gpu: Gpu, pool: Pool, cpu: CpuExperts, slots: Slots) -> None:
        self.store = cpu.store
        self.slots = slots
        self.index = pool.add_layer(cpu, slots)
        self.kernels = GpuExperts(slots.layout, gpu.device)
        self._gpu = gpu
        self._mailbox = gpu.pin(pool.mailbox.memory)
        self._block_rows = pool.mailbox.map.block_rows
        sources = [(gpu.pin(records), records.shape[1]) for records in cpu.store.fragments]
        self._sources = torch.tensor(sources, device=gpu.device)

    def step(self, x: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor, rows_per_request: int) -> torch.Tensor:
        """Asks the host for a plan, computes the slots' pairs while the CPU computes the rest, and adds the two."""
        gpu, pairs, hidden = self._gpu, ids.numel(), x.shape[1]
        layout = plan_map(pairs)
        plan, out = ids.new_empty(layout.size), torch.empty_like(x)
        batch = self.kernels.batch(x, weights, plan[layout.order :])
        stream, state = torch.cuda.current_stream().cuda_stream, gpu.state.data_ptr()
        shape = self.index, *ids.shape, rows_per_request, hidden
        inputs = x.data_ptr(), ids.data_ptr(), weights.data_ptr(), plan.data_ptr()
        gpu.check(gpu.native.lsg_gpu_request(stream, self._mailbox, state, *shape, *inputs, gpu.patience_ns))
        if self.slots.experts:
            sources = self._sources.data_ptr(), len(self._sources)
            targets = self.slots.memory.data_ptr(), self.slots.layout.nbytes
            gpu.check(gpu.native.lsg_gpu_fetch(stream, state, plan.data_ptr(), pairs, *sources, *targets))
            most_blocks = min(pairs, self.slots.experts + pairs // self._block_rows)
            blocks = plan[layout.blocks : layout.blocks + 3 * most_blocks].view(-1, 3)
            self.kernels.run(batch, self.slots.memory, blocks, DECODE_TILES)
        results = plan.data_ptr(), batch.pair_out.data_ptr(), *ids.shape, hidden, x.dtype == torch.float16
        gpu.check(gpu.native.lsg_gpu_combine(stream, self._mailbox, state, *results, out.data_ptr(), gpu.patience_ns))
        return out
