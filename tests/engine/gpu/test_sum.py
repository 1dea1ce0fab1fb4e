"""The CPU's sum may come before a fetch has ended or after, and other kernels read it in each case."""

import ctypes
import multiprocessing
import os
import resource
import time
from ctypes import c_int, c_void_p
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from lsg_engine.pool import Pool

from tests.support.rig import GPU_OR_EMULATOR, Rig, routing

ENTRY = ctypes.CFUNCTYPE(c_int, *[c_void_p] * 4, c_int, c_int, c_void_p, c_void_p)
EARLY_AND_LATE = pytest.mark.parametrize("delay", [0, 0.5], ids=["early", "late"])


def step(tokens, delay, fails=False):
    """Half of the misses are fetched. The CPU begins with the others after `delay` seconds."""
    add_layer, entries, is_serving = Pool.add_layer, [], []

    def add_with_delay(pool, cpu, *args, **kwargs):
        def entry(*arguments):
            time.sleep(delay if is_serving else 0)
            return ENTRY(cpu.entry.value)(*arguments) or bool(fails and is_serving)

        entries.append(ENTRY(entry))
        own = SimpleNamespace(
            store=cpu.store, handle=cpu.handle, lend=cpu.lend, entry=ctypes.cast(entries[0], c_void_p)
        )
        return add_layer(pool, own, *args, **kwargs)

    with patch.object(Pool, "add_layer", add_with_delay):
        rig = Rig(GPU_OR_EMULATOR, LSG_PCIE_SHARE=0.5)
    is_serving.append(True)
    try:
        rig.step(routing(tokens, 2, experts=4), settle=False)
        return rig.counters
    finally:
        rig.runtime.close()


@EARLY_AND_LATE
@pytest.mark.parametrize("tokens", [1, 20], ids=["one-thread-block", "two"])
def test_the_cpus_sum_counts_whenever_it_comes(tokens, delay):
    counters = step(tokens, delay)
    assert counters.fetches == counters.cpu_experts > 0


def failing_step(delay, log):
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT), 2)
    step(1, delay, fails=True)


@pytest.mark.slow
@EARLY_AND_LATE
def test_a_cpu_that_fails_gives_no_result(tmp_path, delay):
    process = multiprocessing.get_context("spawn").Process(target=failing_step, args=(delay, tmp_path / "log"))
    process.start()
    process.join()
    assert process.exitcode and "the CPU experts or the disk failed" in (tmp_path / "log").read_text()
