"""No two kernels on different streams touch the same VRAM, unless one waits for the other."""

import pytest
import torch
from lsg_engine.formats import Bf16
from lsg_engine.pool.router import Router
from lsg_engine.spec import ExpertSpec

from tests.support.rig import routing, unlike_layers
from tests.support.stream_order import CheckedRig

# Half of the smallest stream buffer holds three experts of this size.
SPEC = ExpertSpec.uniform(128, 192, Bf16())
EVERY_EXPERT = torch.arange(16).view(4, 4)


@pytest.fixture
def rig():
    made = []
    yield lambda **options: made.append(CheckedRig(LSG_PREFILL_BUFFER_MB=1, **{"spec": SPEC} | options)) or made[-1]
    for each in made:
        each.runtime.close()


def prompts_in_waves(rig):
    pool = rig(layers=2, LK_POOL_SLOTS=0, LK_GPU_PREFILL_MIN_TOKENS=1)
    yield pool
    pool.prompt(EVERY_EXPERT)
    pool.prompt(EVERY_EXPERT % 7)
    before = pool.counters.fetches
    pool.prompt([[14, 15]] * 4)
    assert pool.counters.fetches - before > 2 + 2, "nothing was copied ahead"


def prompts_through_layers_of_unlike_sizes(rig):
    pool = rig(spec=unlike_layers(), LK_POOL_SLOTS=0, LK_GPU_PREFILL_MIN_TOKENS=1)
    yield pool
    pool.prompt(EVERY_EXPERT[:2])
    before = pool.counters.fetches
    pool.prompt([[14, 15]] * 4)
    assert pool.counters.fetches - before > 4 * 2, "nothing was copied ahead"
    pool.prompt(EVERY_EXPERT)


def decode_with_fetches_and_evictions(rig):
    pool = rig(layers=2, LK_POOL_SLOTS=2, LSG_PCIE_SHARE=0.75)
    yield pool
    for first in (0, 0, 8, 8, 8, 8):
        pool.step([list(range(first, first + 4))])
    pool.step(EVERY_EXPERT)
    assert min(pool.counters.hits, pool.counters.evictions, pool.counters.cpu_experts) > 0


def decode_with_gaps(rig):
    pool = rig(layers=3, LK_POOL_SLOTS=4, LSG_PCIE_SHARE=0.5)
    pool.runtime.routers |= {store: Router(torch.randn(16, 128)) for store in pool.served[1:]}
    yield pool
    for first in (0, 0, 4, 4, 8, 8, 4, 4):
        pool.step([list(range(first, first + 3))])
    pool.prompt(EVERY_EXPERT)
    assert pool.counters.gap_copies > 0


def rows_sent_after_the_plan(rig):
    pool = rig(LK_POOL_SLOTS=0, LK_GPU_PREFILL_MIN_TOKENS=0)
    yield pool
    pool.prompt(routing(300, 1))
    pool.step([[1, 2]])


def more_pairs_than_one_thread_block_groups(rig):
    pool = rig(LK_GPU_PREFILL_MIN_TOKENS=1)
    yield pool
    ids = torch.full((520, 8), -1)
    ids[:4, :4] = EVERY_EXPERT
    pool.prompt(ids)


def a_graph_after_a_pass_that_copied_ahead(rig):
    """A pass may end before the last layer that was added, as a model's does before its draft model's layer."""
    pool = rig(layers=2, LK_POOL_SLOTS=0, LK_GPU_PREFILL_MIN_TOKENS=1)
    yield pool
    pool.prompt([[6, 9]] * 3)
    del pool.layers[1], pool.stores[1]
    before = pool.counters.fetches
    pool.prompt([[6, 9]] * 3)
    assert pool.counters.fetches - before > 2, "nothing was copied ahead"
    pool.replay_graphs()
    pool.step(EVERY_EXPERT[:2])


def races(scenario, rig, skipped=None):
    """A scenario yields its rig before it takes any step."""
    for pool in scenario(rig):
        if skipped:
            pool.skip_waits(*skipped)
    return pool.races


@pytest.mark.parametrize(
    "scenario",
    [
        prompts_in_waves,
        prompts_through_layers_of_unlike_sizes,
        decode_with_fetches_and_evictions,
        decode_with_gaps,
        rows_sent_after_the_plan,
        more_pairs_than_one_thread_block_groups,
        a_graph_after_a_pass_that_copied_ahead,
    ],
)
def test_the_streams_do_not_race(rig, scenario):
    assert races(scenario, rig) == []


@pytest.mark.parametrize(
    ("scenario", "stream", "event", "race"),
    [
        (prompts_in_waves, "link", "computed[0]", "fetch_wave writes the stream buffer while multiply"),
        (a_graph_after_a_pass_that_copied_ahead, "caller", "copied_ahead", "while fetch_wave may still"),
        (decode_with_gaps, "caller", "copied_ahead", "reads a slot while fetch_wave may still"),
        (decode_with_gaps, "caller", "gap_planned", "route reads a table of slots while receive_gap_plan may still"),
    ],
)
def test_the_checker_notices_a_skipped_wait(rig, scenario, stream, event, race):
    assert race in "\n".join(races(scenario, rig, skipped=(stream, event)))
