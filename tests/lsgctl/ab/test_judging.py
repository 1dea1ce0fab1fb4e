"""From arms with known times to each candidate's exact result."""

from dataclasses import replace

import pytest

from lsgctl.ab.analysis import Agreement, Judge, summarise
from lsgctl.ab.experiment import judge_for
from lsgctl.ab.findings import analyse
from lsgctl.ab.metrics import DECODE
from lsgctl.ab.records import Arm, Measurement, Sample
from lsgctl.ab.schedule import Rounds
from lsgctl.ab.workload import Traffic


def arm(side, ms=10, failed=(), outputs=("a b",) * 8, levels=(1,), **changes):
    """Requests of 11 tokens: the first comes after 100 ms, and each later one after `ms`."""
    samples = [Sample(str(n), n, 0.1, 0.1 + ms / 100, 11, output=text) for n, text in enumerate(outputs)]
    samples = [replace(each, error="lost" if n in failed else None, **changes) for n, each in enumerate(samples)]
    seconds = sum(each.latency for each in samples)
    return Arm(side, tuple(Measurement(level, 0, seconds, tuple(samples)) for level in levels))


def judged(*arms, greedy=False):
    return Judge(greedy=greedy).result(arms, "B", 1)


def test_a_candidate_is_compared_with_the_two_arms_around_it_and_no_others():
    result = judged(arm("warm-up", 99), arm("A", 10.1), arm("C", 1), arm("A"), arm("B", 8), arm("A"))
    change = result.deciding
    assert (result.verdict, result.caveats, result.agreement, result.baseline_agreement) == ("better", (), None, None)
    assert (change.baseline, change.candidate, change.estimate.value, change.pairs) == pytest.approx((10, 8, -0.2, 8))
    assert change.starts.baseline == 4  # The others do show how much starts differ.


def test_a_warm_up_that_got_only_a_few_requests_as_in_older_journals_is_left_out():
    result = judged(arm("warm-up", outputs=("a",) * 2), arm("A"), arm("B", 8), arm("A"))
    assert (result.verdict, result.deciding.pairs, result.deciding.starts.baseline) == ("better", 8, 2)


def test_a_noisy_round_is_followed_by_more_until_the_answer_is_clear():
    arms = [arm("warm-up", 10.2), arm("A", 9.8), arm("B", 9), arm("A", 10)]
    assert (judged(*arms).verdict, Judge().next_sides(arms, ["B"])) == ("inconclusive", ["B", "A"])
    assert Judge(rounds=Rounds(1, 1)).next_sides(arms, ["B"]) == []
    arms += [arm("B", 8.9), arm("A", 10.1)]
    assert (judged(*arms).verdict, Judge().next_sides(arms, ["B"])) == ("better", [])


def test_a_change_within_the_drift_between_the_a_arms_gets_no_verdict():
    result = judged(arm("A", 10), arm("B", 9.9), arm("A", 12))
    assert result.reason.endswith("since one start differs from the next")
    assert (result.deciding.noise, result.deciding.interval()[1] > 1) == (pytest.approx(0.2), True)


@pytest.mark.parametrize(
    ("arms", "reason"),
    [
        ([arm("A"), arm("B", 8)], "its arms did not all run"),
        ([arm("A"), Arm("C", failure="other"), arm("A")], "its arms did not all run"),
        ([arm("A"), *(Arm("B", failure=each) for each in "xyz"), arm("A")], "its arm failed: z"),
        ([arm("A"), arm("B", output_tokens=1), arm("A")], "no request gave two tokens in every arm"),
        ([arm("A"), arm("B", 8, [0, 1]), arm("A")], "it is faster, but failed 2 requests that the baseline answered"),
    ],
)
def test_what_is_missing_makes_it_inconclusive(arms, reason):
    result = judged(*arms)
    assert (result.verdict, result.reason) == ("inconclusive", reason)


def test_a_lost_request_excuses_no_slower_candidate_and_counts_only_if_both_a_arms_answered():
    assert judged(arm("A"), arm("B", 12, [0]), arm("A")).verdict == "worse"
    result = judged(arm("A", failed=[0]), Arm("B", failure="crash"), arm("B", 8, [0]), arm("A"))
    assert result.verdict == "better"
    assert result.caveats == (
        "An arm of B failed and was left out: crash",
        "1 of 8 requests failed in some arm, and are in no pair.",
    )


def test_a_metric_that_goes_the_other_way_is_a_caveat():
    result = judged(arm("A"), arm("B", ttft=0.2, latency=0.28), arm("A"))
    trades = ("TTFT p50 is 100.0% worse", "throughput is 28.6% worse")
    assert result.caveats == tuple(f"The verdict is better, but {trade}." for trade in trades)
    unsure = judged(arm("A"), arm("B", ttft=0.12, latency=0.2), arm("A", ttft=0.102, latency=0.202))
    assert unsure.trades == ("TTFT p50 may be 18.8% worse",)


def test_greedy_outputs_agree_as_far_as_their_common_start():
    before, after = ("a b c d", "", "a b", "a"), ("a b c d", "", "a b", "x")
    result = judged(
        arm("A", outputs=before), arm("B", outputs=("a x c d", "", "a", "a")), arm("A", outputs=after), greedy=True
    )
    assert result.agreement == Agreement(3 / 8, (2 * (1 / 4 + 1 + 1 / 2) + 1) / 8)
    assert result.baseline_agreement == Agreement(3 / 4, 3 / 4)


def test_accept_lengths_are_each_sides_mean():
    drafting = judged(arm("A", accept_length=2), arm("B", accept_length=4), arm("A", accept_length=3))
    assert drafting.accept_lengths == pytest.approx((2.5, 4))
    assert judged(arm("A"), arm("B"), arm("A")).accept_lengths == (None, None)


def test_one_arm_is_summed_up_in_each_metrics_unit():
    figures = {metric.key: each.value for metric, each in summarise(arm("A").at(1)).items()}
    assert figures == pytest.approx({"decode": 10, "ttft-p50": 100, "ttft-p90": 100, "ttft-p99": 100, "throughput": 55})
    assert summarise(arm("A", failed=range(8)).at(1)) == {}


def test_every_candidate_at_every_concurrency_counts_as_a_comparison():
    arms = [arm(side, 10 if side == "A" else 8, levels=(1, 2, 3)) for side in "ABACA"]
    results, _ = analyse(arms, {"B": "", "C": ""}, judge_for(Traffic((1, 2, 3)), 2, DECODE, 0.01, Rounds()))
    assert results[0].reason.startswith("the 99.2% interval is clear")  # 5% divided by 6.
