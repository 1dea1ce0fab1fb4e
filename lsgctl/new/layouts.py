"""The ways to spread one server over a host's cards: one card, tensor parallelism, and a pipeline of stages."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from lsgctl.amounts import MIB
from lsgctl.fit.sizing import sizing
from lsgctl.fit.working_memory import count
from lsgctl.host.cards import Card
from lsgctl.recipe import Recipe
from lsgctl.recipe.engine_use import keeps_experts_in_ram, plugin_of

_MOST_SELECTIONS = 64
_MOST_CARDS = 16  # No host has more. A larger number is a mistake, and would take long to search.


class Layout(NamedTuple):
    """`cards` are one node's, in the order of their ranks."""

    cards: tuple[Card, ...]
    tp: int = 1
    stages: int = 1


class Usable(NamedTuple):
    """The cards that a server may have. If the user has fixed their order, it takes the first ones."""

    cards: tuple[Card, ...]
    is_in_order: bool = False


def layouts(base: Recipe, usable: Usable, unset: frozenset[str]) -> list[Layout]:
    """Every layout that agrees with the user's settings. If none does, one for lint to explain."""
    nodes = base.hardware.nodes
    tp, stages = (count(base, key) or (1 if key in unset else None) for key in ("args.tp-size", "args.pp-size"))
    replicas = 1 if base.is_on("args.enable-dp-attention") else count(base, "args.dp-size") or 1
    if base.text("args.device") == "cpu":
        return [Layout((), tp or nodes, stages or 1)]
    # Of the engines that keep experts in RAM, only the bundled engine is known to run in stages.
    has_no_stages = keeps_experts_in_ram(base) and not plugin_of(base)
    has_no_stages |= base.number("args.gpu-id-step", 1) > 1  # SGLang steps only between the ranks of one stage.
    stages = stages or (1 if nodes > 1 or has_no_stages or count(base, "args.dp-size") else None)
    found = []
    for cards in _selections(usable._replace(cards=usable.cards[:_MOST_CARDS])):
        ranks, rest = divmod(len(cards) * nodes, replicas)
        for size in [tp] if tp else [nodes * 2**exponent for exponent in range(len(cards).bit_length())]:
            depth = 0 if rest or ranks % size else ranks // size
            is_even = tp or all(
                len({card.kind for card in cards[at : at + size]}) == 1 for at in range(0, len(cards), size)
            )
            if is_even and (depth == stages or (not stages and 0 < depth <= sizing()["new"]["most_stages"])):
                found.append(Layout(cards, size, depth))
    return found or [Layout(usable.cards, tp or nodes, stages or 1)]


def room_of(card: Card) -> float:
    """The bytes that a card has for a server, if a desktop on it is to have room to grow."""
    return card.free_bytes - (sizing()["new"]["display_mib"] * MIB if card.drives_display else 0)


def _selections(usable: Usable) -> Iterator[tuple[Card, ...]]:
    """Each choice of cards that differs from the others in more than the cards' numbers."""
    if usable.is_in_order:
        yield from (usable.cards[:end] for end in range(1, len(usable.cards) + 1))
        return
    groups = _grouped(usable.cards, lambda card: card._replace(number=0))
    if math.prod(len(group) + 1 for group in groups) > _MOST_SELECTIONS:
        groups = _grouped(sorted(usable.cards, key=room_of, reverse=True), lambda card: card.kind)
    for sizes in product(*(range(len(group) + 1) for group in groups)):
        cards = [card for group, size in zip(groups, sizes, strict=True) for card in group[:size]]
        if cards:  # SGLang chooses the kernels of all ranks for the first card, so the oldest goes first.
            yield tuple(sorted(cards, key=lambda card: (card.sm or 0, card.kind[::-1], card.number)))


def _grouped(cards: Sequence[Card], key: Callable[[Card], Hashable]) -> list[list[Card]]:
    groups: dict[Hashable, list[Card]] = {}
    for card in cards:
        groups.setdefault(key(card), []).append(card)
    return list(groups.values())
