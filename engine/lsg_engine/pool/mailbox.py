"""The host memory through which a device hands a layer's step to the pool, and gets its answer."""

import math

import torch

from lsg_engine import memory
from lsg_engine.pool.library import mailbox_map


class Mailbox:
    def __init__(self) -> None:
        self.map = mailbox_map()
        self.memory = memory.allocate(self.map.nbytes, None)
        self._words = self.memory[: self.map.request].view(torch.int32).numpy()

    def field(self, offset: int, dtype: torch.dtype, *shape: int) -> torch.Tensor:
        return self.memory[offset : offset + math.prod(shape) * dtype.itemsize].view(dtype).view(shape)

    def capacity(self, hidden: int, top_k: int) -> int:
        """The most tokens of a step in which the CPU takes part."""
        return int(min(self.map.max_values // hidden, self.map.max_pairs // top_k))

    @property
    def stalled(self) -> bool:
        return bool(self._words[self.map.stalled // 4])

    @property
    def failed(self) -> bool:
        return bool(self._words[self.map.failed // 4])
