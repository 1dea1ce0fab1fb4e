"""Tells whether a setting changes a model's greedy answers by more than rounding does.

Another kernel adds up in another order, so where two tokens are nearly equally likely it may choose the other one, and
the answers then part for good. That is harmless. So what counts is not whether two answers part, but how much less
likely the baseline found the token that the candidate chose there.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from lsgctl.ab.records import Answer
from lsgctl.ab.workload import Traffic

if TYPE_CHECKING:
    from lsgctl.ab.client import Client

_RANKED_TOKENS = 20
# Gaps in log-probability. A BF16 logit above 16 is rounded to an eighth, and now and then rounding also sends a token
# to another expert. So one gap beyond `_NEAR_TIE` is allowed for, but not two, and none beyond `_NO_TIE`.
_NEAR_TIE, _NO_TIE = 0.5, 2.0


def ask(client: "Client", traffic: Traffic, with_ranks: bool) -> tuple[Answer, ...]:
    """The server's greedy answers to the traffic's probes. `with_ranks` is for the baseline."""
    if with_ranks and (ranked := client.ranked_answers(traffic.probes(), _RANKED_TOKENS)):
        return ranked

    def plain() -> list[Answer]:
        probing = Traffic(vocabulary=traffic.vocabulary)
        samples = client.send(probing, traffic.probes(), traffic.concurrencies[0]).samples
        return [Answer(tuple(each.output.split())) for each in sorted(samples, key=lambda each: each.key)]

    # Without ranks, only an answer that the baseline itself repeats can show a change.
    first = plain()
    second = plain() if with_ranks else first
    return tuple(one if one == two else Answer(()) for one, two in zip(first, second, strict=True))


def difference(baseline: Sequence[Answer], candidate: Sequence[Answer]) -> str | None:
    """How the candidate's answers differ beyond rounding, or None if they do not."""
    pairs = [(ours, theirs) for ours, theirs in zip(baseline, candidate, strict=False) if ours.tokens]
    if not any(ours.ranks for ours, _ in pairs):
        changed = sum(ours.tokens != theirs.tokens for ours, theirs in pairs)
        return f"{changed} of {len(pairs)} greedy answers changed" if changed > len(pairs) / 2 else None
    gaps = [gap for ours, theirs in pairs if (gap := _gap(ours, theirs)) > _NEAR_TIE]
    if len(gaps) < 2 and max(gaps, default=0) <= _NO_TIE:
        return None
    return (
        f"{len(gaps)} of {len(pairs)} greedy answers changed beyond rounding, "
        f"to a token whose log-probability was up to {max(gaps):.1f} lower"
    )


def _gap(baseline: Answer, candidate: Answer) -> float:
    """Where the answers part, how far the candidate's token lies below the baseline's, at least."""
    for ours, theirs, ranks in zip_longest(baseline.tokens, candidate.tokens, baseline.ranks):
        if ranks and ours != theirs:
            return float(max(ranks.values()) - ranks.get(theirs, min(ranks.values())))
    return 0
