"""What counts as rounding in greedy answers."""

import pytest

from lsgctl.ab.answers import difference
from lsgctl.ab.records import Answer

RANKS = {"a": -1.0, "tie": -1.4, "near": -1.6, "far": -3.5}


def answers(*texts, ranks=None):
    return [Answer(tuple(text.split()), (ranks,) * len(text.split()) if ranks else ()) for text in texts]


@pytest.mark.parametrize(
    ("candidate", "changed"),
    [
        (("a a", "a a", "a a"), 0),
        (("tie far", "a tie", "tie x"), 0),  # After a near tie, the answers may part for good.
        (("near a", "a a", "a a"), 0),
        (("near a", "a near", "a a"), 2),
        (("a a", "a far", "a a"), 1),
        (("a a", "a unranked", "a a"), 1),
        (("a", "a a", "a a"), 1),
    ],
)
def test_a_token_must_be_clearly_less_likely_to_count(candidate, changed):
    found = difference(answers("a a", "a a", "a a", ranks=RANKS), answers(*candidate))
    assert found.startswith(f"{changed} of 3 greedy answers changed beyond rounding") if changed else found is None


def test_where_all_tokens_are_equally_likely_as_with_dummy_weights_any_choice_is_rounding():
    assert difference(answers("a", "a", ranks={"a": -11.9, "b": -11.91}), answers("x", "y")) is None


def test_without_ranks_most_repeatable_answers_must_change():
    baseline = answers("a", "a", "a", "", "")
    assert difference(baseline, answers("a", "a", "x", "x", "x")) is None
    assert difference(baseline, answers("a", "x", "x", "", "")) == "2 of 3 greedy answers changed"
