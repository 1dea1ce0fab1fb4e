"""Hosts that cannot pin all of the experts. The limit is put into CUDA's own call, or set by LSG_PINNED_MB."""

import threading

import pytest
import torch
from lsg_engine import pinning
from lsg_engine.formats import Mxfp4
from lsg_engine.gpu import device
from lsg_engine.pool.library import mailbox_map
from lsg_engine.pool.rules import Phase
from lsg_engine.spec import ExpertSpec
from lsg_engine.store import HostStore

from tests.support.experts import error_against_float64, random_batch
from tests.support.rig import GPU_OR_EMULATOR, ROUNDING, routing

OUT_OF_MEMORY = 2
LAYER_BYTES = 16 * 3 * 512 * 128 * 17 // 32
RING_BYTES = 2 * LAYER_BYTES // 16


@pytest.fixture
def rig(rig_on):
    options = {"spec": ExpertSpec.uniform(512, 128, Mxfp4()), "parts": 1, "layers": 4, "LK_POOL_INFLIGHT": 2}
    return lambda **variables: rig_on(GPU_OR_EMULATOR, **options, LSG_PCIE_SHARE=None, **variables)


@pytest.fixture
def limit(monkeypatch):
    """Lets CUDA pin the mailbox and so many bytes more, and returns the sizes of what it has pinned."""

    def set_limit(nbytes):
        def link_library(compiler, load=device.link_library):
            native = load(compiler)
            pin, unpin = native.lsg_gpu_pin, native.lsg_gpu_unpin

            def limited(memory, size, seen):
                if sum(pinned.values()) + size > mailbox_map().nbytes + nbytes:
                    return OUT_OF_MEMORY
                pinned[memory] = size
                return pin(memory, size, seen)

            native.lsg_gpu_pin, native.lsg_gpu_unpin = limited, lambda memory: pinned.pop(memory) and unpin(memory)
            return native

        monkeypatch.setattr(device, "link_library", link_library)
        monkeypatch.setattr(pinning, "_HEADROOM", RING_BYTES)
        return (pinned := {})

    return set_limit


def outputs(pool):
    """Every layer's output, for a prompt and then for decode steps that fill and evict."""
    torch.manual_seed(0)
    found = []
    for phase, tokens in (Phase.PROMPT, 40), *[(Phase.DECODE, 2)] * 4:
        pool.runtime.begin_step()
        pool.runtime.phase = phase
        batch = [each.to(pool.device) for each in random_batch(pool.store, tokens, 3)]
        found += [layer(*batch).float().cpu() for layer in pool.layers]
        pool.runtime.pool.drain()
    return torch.cat(found)


def test_a_host_that_pins_some_layers_gives_the_same_output_and_says_what_it_costs(rig, limit):
    want = outputs(rig())
    limit(3 * LAYER_BYTES)
    pool = rig()
    assert ((outputs(pool) - want).norm(dim=1) / want.norm(dim=1)).max() < 1e-2
    # The third layer was pinned, and made way for the ring.
    (warning,) = pool.runtime.warnings
    assert warning.startswith("Only 2 of 4 layers' experts")
    assert "the CPU computes every expert that has no slot" in warning
    assert all(max(pool.runtime.pool.ready_slots(layer)) >= 0 for layer in range(4))


def test_staged_fills_need_only_the_ring(rig, limit):
    pinned = limit(RING_BYTES)
    pool = rig(LK_POOL_NO_STAGE=0)
    pool.prompt(routing(40, 3))
    assert len(pool.step([[1, 2, 3]])) == 4
    assert (sorted(pinned.values()), pool.counters.fetches) == ([RING_BYTES, mailbox_map().nbytes], 0)


def test_experts_that_the_gpu_would_never_read_are_not_pinned(rig):
    pool = rig(LK_POOL_NO_STAGE=0, LK_GPU_PREFILL_MIN_TOKENS=0)
    pool.prompt(routing(40, 3))
    assert (pool.runtime.pinning.pinned_bytes, pool.runtime.warnings) == (0, [])


def test_a_limit_of_the_users_holds_even_where_all_prompts_should_go_to_the_gpu(rig):
    pool = rig(LSG_PINNED_MB=2, LK_GPU_PREFILL_MIN_TOKENS=1)
    pool.prompt(routing(40, 3))
    assert pool.runtime.pinning.pinned_bytes == LAYER_BYTES
    assert "LSG_PINNED_MB is 2" in pool.runtime.warnings[0]


def test_a_host_that_cannot_even_pin_the_ring_is_told_why(rig, limit):
    limit(0)
    pool = rig(LK_POOL_SLOTS=0).runtime.pool
    with pytest.raises(MemoryError, match=r"cannot pin more than .*WSL2.*ulimit"):
        pool.ring(LAYER_BYTES)


def test_weights_can_load_while_their_store_is_being_pinned(rig, monkeypatch):
    pool, loaded = rig(), threading.Event()
    runtime, store, pin = pool.runtime, HostStore(pool.store.spec, 16), device.Gpu.pin
    monkeypatch.setattr(device.Gpu, "pin", lambda *args: (loaded.wait(30), pin(*args))[1])
    runtime.reserve(store)
    for expert in range(16):
        store.write(expert, pool.store.read(expert))
    assert store.stripes[0].data_ptr() not in runtime._gpu._pinned
    loaded.set()
    batch = random_batch(store, 40, 3)
    out = runtime.add_layer(store)(*(each.to(pool.device) for each in batch))
    assert error_against_float64(out, store, *batch) < ROUNDING
    assert runtime.pinning.pinned_bytes == 5 * LAYER_BYTES
