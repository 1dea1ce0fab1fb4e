"""The search on a simulated host and clock. benchmarks/tune/README.md has larger runs."""

import numpy as np
import pytest

from benchmarks.tune import plants
from benchmarks.tune.simulation import rate, tune

pytestmark = pytest.mark.slow


def tuned(planted, minutes=30, starts=0.0, **more):
    return tune(planted, starts, minutes, np.random.default_rng(0), **more)


def test_both_of_upstreams_gains_are_found_and_the_back_end_only_for_one_client():
    assert set(tuned(plants.UPSTREAM).pinned) == {plants.FILL_PATH, plants.CUTEDSL}
    assert tuned(plants.UPSTREAM, concurrency=8).pinned == [plants.FILL_PATH]


def test_luck_in_the_screening_is_not_pinned():
    assert rate("none", 0.03, 12, 20) >= 0.95


def test_a_quiet_host_ends_early():
    assert tuned(plants.UPSTREAM, minutes=600).seconds < 45 * 60


@pytest.mark.parametrize(("start_seconds", "starts"), [(45, 4), (80, 3)])
def test_six_minutes_confirm_what_needs_no_restart(start_seconds, starts):
    run = tuned({"LK_THREADS=10": 0.8}, minutes=6, start_seconds=start_seconds)
    assert ("LK_THREADS=10" in run.pinned, run.starts, run.seconds <= 360) == (True, starts, True)


def test_a_first_start_that_compiles_does_not_make_the_others_look_too_long():
    run = tuned({"LK_THREADS=10": 0.8}, minutes=6, start_seconds=32, compile_seconds=100)
    assert ("LK_THREADS=10" in run.pinned, run.seconds <= 360) == (True, True)


def test_a_winner_that_there_is_no_time_to_confirm_is_not_pinned():
    run = tuned({"LK_THREADS=10": 0.8}, minutes=3)
    assert (run.pinned, run.seconds <= 180) == ([], True)
