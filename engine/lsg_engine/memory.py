"""Page-aligned host memory on a chosen NUMA node."""

import contextlib
import ctypes
import logging
import mmap
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

_HUGE_PAGE = 2 << 20
_SYS_MBIND = 237
_MADV_POPULATE_WRITE = 23
_POPULATED_AT_ONCE = 64 << 20
# Preferred, not bound: a full node spills over instead of calling the OOM killer.
_MPOL_PREFERRED = 1

logger = logging.getLogger(__name__)
_advise = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)(("madvise", ctypes.CDLL(None)))


def allocate(nbytes: int, node: int | None) -> torch.Tensor:
    """Zeroed uint8 memory that takes up RAM only once it is written, and is freed with the tensor."""
    slack = _HUGE_PAGE if nbytes >= _HUGE_PAGE else 0
    try:
        pages = mmap.mmap(-1, nbytes + slack, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    except OSError as error:
        raise MemoryError(f"cannot map {nbytes / 2**30:.1f} GiB of host memory for experts: {error}") from error
    whole = torch.frombuffer(pages, dtype=torch.uint8)
    start = -whole.data_ptr() % _HUGE_PAGE if slack else 0
    with contextlib.suppress(OSError):  # The kernel may have no transparent huge pages.
        pages.madvise(mmap.MADV_HUGEPAGE, start, nbytes)
    if node is not None:
        _prefer_node(whole, node)
    return whole[start : start + nbytes]


def populate(allocations: Sequence[torch.Tensor], threads: int) -> None:
    """Takes their RAM now, on several threads. Pinning would do it on one. Before Linux 5.14 this does nothing."""
    pieces = [piece for each in allocations for piece in torch.split(each.view(-1), _POPULATED_AT_ONCE)]
    with ThreadPoolExecutor(threads) as pool:
        pool.map(lambda piece: _advise(piece.data_ptr(), len(piece), _MADV_POPULATE_WRITE), pieces)


def _prefer_node(memory: torch.Tensor, node: int) -> None:
    words = node // 64 + 1
    mask = (ctypes.c_ulong * words)()
    mask[-1] = 1 << node % 64
    arguments = (_SYS_MBIND, memory.data_ptr(), memory.numel(), _MPOL_PREFERRED, ctypes.addressof(mask), words * 64 + 1)
    if ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, (*arguments, 0))):
        _warn_once(node, os.strerror(ctypes.get_errno()))


@cache
def _warn_once(node: int, reason: str) -> None:
    logger.warning("Cannot place experts on NUMA node %d (%s); a container needs CAP_SYS_NICE for it.", node, reason)
