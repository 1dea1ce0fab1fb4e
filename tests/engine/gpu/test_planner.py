"""Steps in which experts cross the link: on a GPU if there is one, and otherwise emulated."""

from functools import partial

import pytest
import torch
from lsg_engine.formats import Bf16
from lsg_engine.spec import ExpertSpec

from tests.support.rig import GPU_OR_EMULATOR, routing, unlike_layers

# Half of the smallest stream buffer, 1 MiB, holds three of the rig's experts. So a prompt takes several waves.
SMALL_BUFFER = {"LSG_PREFILL_BUFFER_MB": 1}


@pytest.fixture
def rig(rig_on):
    return partial(rig_on, GPU_OR_EMULATOR)


def test_a_step_whose_experts_are_all_in_slots_does_not_wait_for_the_host(rig):
    pool = rig(LSG_STALL_SECONDS=2)
    assert pool.step([[0, 1, 2]]) == {0, 1, 2}
    pool.runtime.pool.stop_listening()
    for _ in range(5):
        pool.step([[2, 0], [1, 0]], settle=False)
    assert pool.runtime.pool.counters().hits == 0
    assert pool.counters.hits == 15


def test_the_host_misses_no_report_when_the_ring_goes_round(rig):
    pool = rig(spec=ExpertSpec.uniform(32, 32, Bf16()), parts=1)
    pool.step([[5]])
    batch = [each.to(pool.device) for each in (torch.ones(1, 32).bfloat16(), torch.tensor([[5]]), torch.ones(1, 1))]
    for _ in range(400):
        out = pool.layer(*batch)
    assert out.cpu().isfinite().all()
    assert pool.counters.hits == 400


@pytest.mark.parametrize(("share", "fetched"), [(0, 0), (0.25, 2), (0.5, 4), (1, 8)])
def test_an_explicit_share_of_the_misses_is_fetched(rig, share, fetched):
    pool = rig(LSG_PCIE_SHARE=share, **SMALL_BUFFER)
    pool.step([list(range(8))])
    assert (pool.counters.fetches, pool.counters.cpu_experts) == (fetched, 8 - fetched)


def test_the_busiest_experts_are_the_ones_fetched(rig, capfd):
    rig(LSG_PCIE_SHARE=0.5, LK_POOL_SPLIT_PROBE=1).step([[1, 9], [7, 9], [7, 3], [7, 9]])
    assert "slots: 7 9, cpu: 1 3" in capfd.readouterr().err


def test_decode_fetches_nothing_on_the_staged_path(rig):
    pool = rig(LK_POOL_NO_STAGE=0, LSG_PCIE_SHARE=1)
    pool.step([list(range(8))])
    assert (pool.counters.fetches, pool.counters.fills) == (0, 4)


@pytest.mark.parametrize("no_stage", [0, 1])
def test_a_short_prompt_is_shared_and_only_chosen_experts_are_sent(rig, no_stage):
    pool = rig(LK_POOL_NO_STAGE=no_stage, LK_POOL_DET_SPLIT=1, **SMALL_BUFFER)  # The rates are then fixed.
    busy, light = routing(24, 2, experts=3), torch.arange(3, 9).view(3, 2)
    resident = pool.prompt(torch.cat([busy, light]))
    counters = pool.counters
    assert counters.fetches >= 3
    assert counters.cpu_experts > 0
    assert counters.fetches + counters.cpu_experts == 9
    assert resident > {0, 1, 2}
    assert (counters.fills == 4) == (no_stage == 0)


@pytest.mark.parametrize(("threshold", "tokens", "streams"), [(40, 40, True), (40, 39, False), (0, 80, False)])
def test_an_explicit_threshold_decides_alone_whether_a_prompt_streams(rig, threshold, tokens, streams):
    pool = rig(LK_GPU_PREFILL_MIN_TOKENS=threshold, **SMALL_BUFFER)
    pool.prompt(routing(tokens, 6))
    assert (pool.counters.fetches, pool.counters.cpu_experts) == ((16, 0) if streams else (0, 16))
    assert (0 < pool.runtime.pool_report()["prefill_buffer_bytes"] <= 2**20) == bool(threshold)


@pytest.mark.parametrize("slots", [0, 4])
def test_prompts_in_waves_with_invalid_ids_and_experts_brought_ahead(rig, slots):
    pool = rig(layers=3, LK_POOL_SLOTS=slots, LK_GPU_PREFILL_MIN_TOKENS=8, **SMALL_BUFFER)
    pool.prompt(routing(40, 4))
    before = pool.counters.fetches
    for first in (0, 5, 2):
        ids = routing(20, 4, experts=11) + first
        ids[::9, 1], ids[::7, 2] = -1, 16
        pool.prompt(ids)
        pool.step([[1, 15]])
    assert pool.counters.fetches > before
    assert pool.counters.hits + pool.counters.misses == 18


def test_only_experts_brought_ahead_are_sent_unchosen(rig_on):
    """Emulated products are slow, so there the link is sure to have idle time."""
    pool = rig_on("emulated", layers=3, LK_POOL_SLOTS=0, LK_GPU_PREFILL_MIN_TOKENS=1, **SMALL_BUFFER)
    for _ in range(2):
        before = pool.counters.fetches
        pool.prompt([[6, 9]] * 3)
    # Each later layer gets three ahead: the two that recent prompts chose, which are then not sent again, and one more.
    assert pool.counters.fetches - before == 2 + 3 + 3


def test_layers_of_unlike_sizes_share_one_buffer_and_copy_ahead_for_each_other(rig_on):
    pool = rig_on("emulated", spec=unlike_layers(), LK_POOL_SLOTS=0, LK_GPU_PREFILL_MIN_TOKENS=1, **SMALL_BUFFER)
    assert 0 < pool.runtime._gpu.buffer_bytes <= 2**20
    for _ in range(2):
        before = pool.counters.fetches
        pool.prompt([[6, 9]] * 3)
    assert pool.counters.fetches - before == 2 + 3 + 4 + 3
    pool.prompt(routing(12, 4))


@pytest.mark.parametrize("order", [1, -1])
def test_the_buffer_suits_the_largest_experts_whichever_layer_is_first(rig, order):
    pool = rig(spec=unlike_layers()[::order], LK_GPU_PREFILL_MIN_TOKENS=1)
    sizes = [store.layout.nbytes for store in pool.stores]
    report = pool.runtime.pool_report()
    assert (report["prefill_buffer_bytes"], report["device_bytes"]) == (2 * 16 * max(sizes), 4 * sum(sizes))


@pytest.mark.parametrize(("first_captured", "fetches"), [(0, 2 + 3 + 3), (1, 2 + 2 + 3), (2, 2 + 3 + 2)])
def test_nothing_is_brought_ahead_for_a_layer_where_a_graph_begins(rig_on, first_captured, fetches):
    """SGLang replays V4.1's late layers from a graph, after it has run the early ones without."""
    pool = rig_on("emulated", layers=3, LK_POOL_SLOTS=0, LK_GPU_PREFILL_MIN_TOKENS=1, **SMALL_BUFFER)
    pool.prompt([[6, 9]] * 3)
    for number, layer in enumerate(pool.layers):
        pool.runtime._gpu.capturing = number >= first_captured
        layer(torch.zeros(1, pool.store.spec.hidden).bfloat16(), torch.tensor([[6, 9]]), torch.ones(1, 2))
    pool.runtime._gpu.capturing = False
    for _ in range(2):
        before = pool.counters.fetches
        pool.prompt([[6, 9]] * 3)
    assert pool.counters.fetches - before == fetches


def test_a_prompt_too_large_to_go_with_the_report_reaches_the_cpu(rig):
    pool = rig(LK_GPU_PREFILL_MIN_TOKENS=0)
    pool.prompt(routing(300, 1))
    assert torch.equal(pool.out, pool.cpu_only)


@pytest.mark.parametrize("variables", [{}, {"LK_POOL_NO_STAGE": 0}, {"LK_VERIFY_RESIDENT": 0}])
def test_prompts_decode_and_drafts_in_turn_at_measured_rates(rig, variables):
    pool = rig(layers=2, LSG_PCIE_SHARE=None, **SMALL_BUFFER, **variables)
    for turn in range(3):
        pool.prompt(routing(5 + 12 * turn, 3))
        for step in range(10):
            pool.step((routing(2, 2, experts=4) + 5 * turn) % 16, rows_per_request=1 + step % 2, settle=False)
    assert pool.counters.evictions > 0
    assert pool.counters.hits > 0


def test_more_pairs_than_one_thread_block_groups(rig):
    """Draft rows go to the CPU here, and must be left out of the grouping, as invalid ids are."""
    pool = rig(LK_VERIFY_RESIDENT=0)
    pool.step([[3, 9]])
    ids = routing(520, 8)
    ids[::7, 1], ids[::11, 2] = -1, 16
    pool.step(ids, rows_per_request=4)
    assert pool.counters.hits == 2
