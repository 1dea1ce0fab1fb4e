"""How much of the GPU's memory other processes take at their peak."""

from __future__ import annotations

import threading
from typing import Any

import torch


class VramPeak:
    """Within this context, `nbytes` is the largest fall in free VRAM so far. Without a GPU it stays 0."""

    def __enter__(self) -> VramPeak:
        self.nbytes = 0
        self._at_start, self._ended = _free(), threading.Event()
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._ended.set()
        self._watcher.join()

    def _watch(self) -> None:
        while not self._ended.wait(0.05):
            self.nbytes = max(self.nbytes, self._at_start - _free())


def _free() -> int:
    return torch.cuda.mem_get_info()[0] if torch.cuda.is_available() else 0
