"""Reads a checkpoint's next file into the page cache while the tensors of this one are being copied.

safetensors touches each tensor as it maps it. If that has to wait for the disk, it does so holding the GIL.
"""

import contextlib
import mmap
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from safetensors import safe_open

from lsg_engine import memory

_THREADS, _PIECE_BYTES = 8, 8 << 20


def cache_bytes(files: Sequence[str]) -> int:
    """The page cache that `tensors` needs. With less, files would be dropped from it and read twice."""
    return 2 * max(map(os.path.getsize, files), default=0)


def tensors(files: Sequence[str]) -> Iterator[tuple[str, torch.Tensor]]:
    """In the order of SGLang's own reader."""
    with ThreadPoolExecutor(_THREADS) as readers:

        def start_reading(paths: Sequence[str]) -> list[Future[None]]:
            return [
                readers.submit(_read, path, at)
                for path in paths
                for at in range(0, os.path.getsize(path), _PIECE_BYTES)
            ]

        reading = start_reading(files[:1])
        for number, path in enumerate(files):
            following = start_reading(files[number + 1 : number + 2])
            for piece in reading:
                piece.result()
            with safe_open(path, "pt") as file:
                yield from ((name, file.get_tensor(name)) for name in sorted(file.keys()))
            reading = following


def _read(path: str, start: int) -> None:
    size = min(_PIECE_BYTES, os.path.getsize(path) - start)
    with open(path, "rb") as file:
        pages = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_COPY, offset=start)
    with contextlib.suppress(OSError):  # The kernel may have no transparent huge pages.
        pages.madvise(mmap.MADV_HUGEPAGE)  # It then reads in blocks of 2 MiB, at a tenth of the CPU time.
    memory.fault_in(torch.frombuffer(pages, dtype=torch.uint8))
