"""Exact cases for each condition of a verdict, and for the rounds. test_analysis.py has the rates on simulated runs."""

import math

import numpy as np
import pytest

from lsgctl.ab.changes import MetricChange
from lsgctl.ab.metrics import METRICS
from lsgctl.ab.schedule import Rounds, remaining
from lsgctl.ab.starts import Scatter, Starts, usual_margin
from lsgctl.ab.stats import Estimate
from lsgctl.ab.verdict import VerdictRule

CLEAR = "the 95% interval is clear of zero, over 3 starts"
STARTS_DIFFER = "the 95% interval includes zero, since one start differs from the next"


def change(value=-0.1, draws=None, noise=0.0, pairs=6, metric="decode", share=1):
    """One round without a warm-up, whose A arms differ by `noise`."""
    estimate = Estimate(value, np.array([value] if draws is None else draws))
    starts = Starts.of([-noise / 2, math.log1p(value), noise / 2], [(0, 1, 2)], None)
    return MetricChange(METRICS[metric], 1, 1 + value, estimate, starts, noise, pairs, share)


@pytest.mark.parametrize(
    ("given", "verdict", "reason"),
    [
        ({}, "better", CLEAR),
        ({"value": 0.1}, "worse", CLEAR),
        ({"value": 0.1, "metric": "throughput"}, "better", CLEAR),
        ({"metric": "throughput"}, "worse", CLEAR),
        ({"pairs": 5}, "inconclusive", "5 pairs are too few; a verdict needs 6"),
        ({"pairs": 5, "noise": 0.5}, "inconclusive", "5 pairs are too few; a verdict needs 6"),
        ({"metric": "ttft-p50"}, "better", CLEAR),
        ({"metric": "ttft-p90", "pairs": 29}, "inconclusive", "29 pairs are too few; a verdict needs 30"),
        ({"metric": "ttft-p99", "pairs": 299}, "inconclusive", "299 pairs are too few; a verdict needs 300"),
        ({"draws": [-0.2, 0.1]}, "inconclusive", "the 95% interval includes zero"),
        ({"draws": [-0.2, 0, 0]}, "inconclusive", "the 95% interval includes zero"),
        ({"value": 0.1, "draws": [0, 0, 0.2]}, "inconclusive", "the 95% interval includes zero"),
        # With one degree of freedom, the margin is 16.96 * 0.866 = 14.7 times the difference between the A arms.
        ({"noise": 0.0073}, "inconclusive", STARTS_DIFFER),
        ({"noise": -0.0073}, "inconclusive", STARTS_DIFFER),
        ({"noise": 0.0071}, "better", CLEAR),
        ({"noise": 0.0071, "share": 0.5}, "inconclusive", STARTS_DIFFER),
        ({"value": -0.009}, "inconclusive", "the change is under 1%"),
        ({"value": -0.01}, "better", CLEAR),
    ],
)
def test_each_doubt_alone_stops_a_verdict(given, verdict, reason):
    assert VerdictRule().judge(change(**given)) == (verdict, reason)


def test_requests_that_ran_together_count_as_one():
    assert VerdictRule().judge(change(pairs=23), 4)[1] == "23 pairs are too few; a verdict needs 24"
    assert VerdictRule().judge(change(pairs=24), 4)[0] == "better"


def test_several_comparisons_share_the_allowed_error():
    two_in_100_above_zero = change(draws=[-0.1] * 980 + [0.1] * 20)
    assert VerdictRule(comparisons=1).judge(two_in_100_above_zero) == ("better", CLEAR)
    assert VerdictRule(comparisons=2).judge(two_in_100_above_zero)[1] == "the 97.5% interval includes zero"


@pytest.mark.parametrize(
    ("given", "is_open"),
    [
        ({}, False),
        ({"noise": 0.02}, True),
        ({"noise": 0.02, "pairs": 5}, False),  # More rounds bring no more pairs.
        ({"value": 0.001, "noise": 0.002}, False),  # A quiet host, and a setting that does nothing.
        ({"value": 0.001, "noise": 0.02}, True),  # The starts may hide a change.
        ({"value": 0.001, "noise": 0.02, "draws": [-0.05, 0.05]}, False),  # The requests are the noise.
    ],
)
def test_an_answer_is_open_only_while_starts_could_settle_it(given, is_open):
    assert VerdictRule().is_open(change(**given)) == is_open


def test_the_warm_up_narrows_the_interval_unless_it_was_slow():
    def margin(warm_up):
        return Starts.of([0.001, -0.1, -0.001, warm_up], [(0, 1, 2)], 3).margin(0.05)

    # Student's t is 5.643 at 97% with two degrees of freedom, and 84.88 at 99.25% with one.
    assert margin(0) == pytest.approx(5.643 * 0.001 * 1.5**0.5, rel=1e-3)
    assert margin(0.5) == pytest.approx(84.88 * 0.001 * 3**0.5, rel=1e-3)


def test_a_steady_drift_cancels_and_a_shared_a_arm_counts_twice():
    starts = Starts.of([0, 0.1 - 0.5, 0.2, 0.3 - 0.5, 0.4], [(0, 1, 2), (2, 3, 4)], None)
    assert (starts.change, starts.baseline, starts.scatter.freedom) == (pytest.approx(-0.5), 3, 3)
    assert starts.spread**2 == pytest.approx(2 / 4 + 2 / 16 + 1 / 4)
    assert usual_margin(1, 2, 0.05) == pytest.approx(starts.spread * Scatter(1, 4).margin(0.04))


@pytest.mark.parametrize("rounds", [Rounds(), Rounds(1, 1), Rounds(2, 3), Rounds(3, 3)])
def test_all_looks_together_spend_the_allowed_error_once(rounds):
    assert sum(map(rounds.share_of_error, range(rounds.least, rounds.most + 1))) == 1


@pytest.mark.parametrize(
    ("finished", "candidates", "unsettled", "expected"),
    [
        ("", "BC", "", "wABACA"),
        ("wAB", "BC", "", "ACA"),
        ("wABACA", "BC", "", ""),
        ("wABACA", "BC", "BC", "BACA"),
        ("wABACABA", "BC", "BC", "CA"),
        ("wABACAB", "BC", "", "A"),
        ("wABACACA", "BC", "C", ""),  # C has had its two rounds.
        ("wA", "", "", ""),  # The only candidate has failed.
    ],
)
def test_only_open_candidates_get_more_rounds_and_they_take_turns(finished, candidates, unsettled, expected):
    def sides(letters):
        return ["warm-up" if letter == "w" else letter for letter in letters]

    assert remaining(sides(finished), list(candidates), Rounds(1, 2), unsettled.__contains__) == sides(expected)
