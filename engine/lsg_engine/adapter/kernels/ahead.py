"""Compiles a model's kernels side by side, while its weights download and load.

Each build takes the lock that SGLang, FlashInfer or the engine takes for it. So a server that needs a kernel early
waits for its build, and a kernel that was not foreseen is built at its first use.
"""

import logging
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import torch

from lsg_engine.toolchain.jobs import limit_jobs

logger = logging.getLogger("lsg_engine")
Build = Callable[[], object]
_NICENESS = 5


def start(builds: Iterable[Build], spare_bytes: int) -> list[Future[object]]:
    """Starts the builds in the order given, and does not wait. `spare_bytes` is the RAM that loading will leave."""
    device = torch.cuda.current_device()
    threads = ThreadPoolExecutor(limit_jobs(spare_bytes), "lsg-compile", _prepare_thread, (device,))
    started = [threads.submit(build) for build in builds]
    for build in started:
        build.add_done_callback(_log_failure)
    threads.shutdown(wait=False)
    return started


def _prepare_thread(device: int) -> None:
    torch.cuda.set_device(device)
    # On Linux this concerns only this thread and its compilers. Loading and the sampler's long build then come first.
    os.nice(_NICENESS)


def _log_failure(build: Future[object]) -> None:
    """If the server does need the kernel, its own build fails in the same way and ends the start."""
    if error := build.exception():
        logger.info("A kernel could not be built ahead: %s", str(error)[:500])
