"""On simulated latencies with heavy tails, where the truth is known. benchmarks/ab/README.md has larger runs."""

import pytest

from benchmarks.ab.simulation import UPSTREAM, World, rates

pytestmark = pytest.mark.slow


def test_no_effect_rarely_gets_a_verdict_where_starts_differ():
    found = rates(World(pairs=12, starts=0.03), 200)
    assert found.any_verdict <= 0.05
    assert found.starts > 10


def test_a_quiet_host_needs_one_round_to_find_upstreams_gain_or_none():
    assert rates(World(UPSTREAM), 40).better_in_one_round >= 0.95
    assert rates(World(pairs=40), 40).one_round >= 0.95
