"""How the workers share a job and choose their ways, under ThreadSanitizer. No test here depends on a clock."""

import subprocess
from pathlib import Path

import pytest
from lsg_engine.build import build_library


@pytest.fixture(scope="module")
def scene():
    flags = ("-std=c++17", "-O1", "-pthread", "-fsanitize=thread")
    program = build_library("team", [Path(__file__).with_name("team.cpp")], compiler="g++", flags=flags)

    def play(*words):
        # The sanitizer's shadow memory needs the addresses that a recent kernel would randomise.
        printed = subprocess.check_output(["setarch", "-R", program, *map(str, words)], env={}, timeout=60)
        return [float(word) for word in printed.split()]

    return play


@pytest.mark.parametrize(("fast", "slow"), [(7, 15), (5, 7), (1, 1)])
@pytest.mark.parametrize("slowness", [1, 2, 3, 10])
def test_slow_cores_delay_a_job_by_little_more_than_one_of_their_tasks(scene, fast, slow, slowness):
    for tasks in (48, 96, 384, 3000):
        end, at_best = scene("race", fast, slow, slowness, tasks)
        assert at_best <= end <= at_best + slowness + 3, tasks


def test_the_caller_takes_all_but_one_task_from_a_worker_that_is_slowed(scene):
    assert scene("slowed", 200) == [199, 1]


def test_each_task_runs_once_in_any_team(scene):
    assert scene("mixed") == [0]


@pytest.mark.parametrize("best", [[0, 0, 0, 1], [1, 1, 1, 0], [2, 2, 2, 0]])
def test_a_trial_finds_the_fastest_choices_although_calls_are_disturbed(scene, best):
    assert scene("choose", *best, 5, 0) == best


def test_a_trial_keeps_the_defaults_against_a_slight_gain(scene):
    assert scene("choose", 1, 1, 1, 0, 1, 0) == [0, 0, 0, 1]


@pytest.mark.parametrize(("percent", "cache"), [(4, 1), (7, 2)])
def test_a_trial_lets_weights_fill_the_outer_caches_only_for_a_larger_gain(scene, percent, cache):
    assert scene("choose", 1, 2, 0, 1, percent, 1) == [1, cache, 0, 1]
