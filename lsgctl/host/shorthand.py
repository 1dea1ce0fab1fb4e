"""A host that is named by its cards, such as `2x3090` or `4090+3060`."""

import re

from lsgctl.amounts import GIB
from lsgctl.errors import LsgctlError
from lsgctl.host.cards import one_or_each
from lsgctl.host.gpus import Gpu, find_gpu, known_gpus, ordinary_desktop
from lsgctl.problem import did_you_mean

_COUNTED = re.compile(r"\s*(?:(\d{1,3})\s*[x\N{MULTIPLICATION SIGN}*]\s*)?(.*?)\s*", re.IGNORECASE | re.DOTALL)


def named_host(text: str) -> dict[str, object] | None:
    """The facts of the named cards in an ordinary desktop. None if the text names no card, and so may be a file's name.

    Raises LsgctlError if it names some cards, and one that is not known.
    """
    if text.lower() == "cpu":
        return {"gpus": 0, **ordinary_desktop()}
    parts = [match.groups() for part in text.split("+") if (match := _COUNTED.fullmatch(part))]
    cards: list[Gpu] = []
    for count, name in parts:
        if (gpu := find_gpu(name)) and int(count or 1):
            cards += [gpu] * int(count or 1)
        elif len(parts) > 1:
            hint = did_you_mean(name, [each.name.removeprefix("RTX ") for each in known_gpus()])
            message = f"{text} has {'no card' if gpu or not name else f'the unknown GPU {name}'} in one of its parts"
            raise LsgctlError(message, hint=hint or "schema/gpus.yaml lists the cards, and a file can describe others")
    return _facts(cards) if cards else None


def _facts(cards: list[Gpu]) -> dict[str, object]:
    facts: dict[str, object] = {"gpu": one_or_each([each.name for each in cards]), "gpus": len(cards)}
    if any(each.shares_ram for each in cards):
        if len(set(cards)) > 1:
            raise LsgctlError("a GPU that uses the host's RAM is a whole computer, and takes no other card beside it")
        # Each is a host of its own, and its memory is sold in decimal GB.
        nodes = {"nodes": len(cards)} if len(cards) > 1 else {}
        return facts | {"gpus": 1, **nodes, "ram_gb": round(cards[0].vram_gb * 1e9 / GIB)}
    if any(each != find_gpu(each.name) for each in cards):
        facts["vram_gb"] = one_or_each([each.vram_gb for each in cards])
    return {**facts, **ordinary_desktop()}
