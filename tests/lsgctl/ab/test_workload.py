"""The built-in workloads."""

from itertools import pairwise

import pytest

from lsgctl.ab.workload import Kind, Traffic, suited_to
from lsgctl.errors import UsageError
from lsgctl.recipe import load


@pytest.mark.parametrize("has_tokenizer", [True, False])
def test_an_agent_adds_short_turns_to_a_prefix_that_priming_has_cached(has_tokenizer):
    traffic = Traffic(kind=Kind.agent, has_tokenizer=has_tokenizer)
    sessions, prefix = traffic.sessions(1), traffic.priming(1)[0][0]["prompt"][: 6144 * (4 if has_tokenizer else 1)]
    assert (len(sessions), traffic.count(1), isinstance(prefix, str)) == (10, 40, has_tokenizer)
    sent = cached = 0
    for session in sessions:
        for before, now in pairwise([prefix, *(turn["prompt"] for turn in session)]):
            assert now[: len(before)] == before
            sent, cached = sent + len(now), cached + len(before)
    assert cached / sent == pytest.approx(0.955, abs=0.01)


def test_every_client_gets_a_conversation_however_few_the_requests():
    assert [len(each) for each in Traffic(kind=Kind.agent, waves=2).sessions(3)] == [2, 2, 2]


def test_the_prefix_is_cut_to_the_context_or_refused(write):
    recipe = load(write("args: {context-length: 2048}"))
    assert suited_to(Traffic(kind=Kind.agent), recipe).prefix_tokens == 1536 - 4 * 256 - 64
    with pytest.raises(UsageError, match="2048 tokens has no room"):
        suited_to(Traffic(kind=Kind.agent, input_tokens=400), recipe)
    with pytest.raises(UsageError, match="no tokenizer"):
        suited_to(Traffic(kind=Kind.code), load(write("args: {skip-tokenizer-init: true}")))
