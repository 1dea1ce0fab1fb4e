"""Each of a host's GPUs for itself, to and from the facts of a recipe's `hardware`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from lsgctl.amounts import GIB
from lsgctl.host.devices import Device
from lsgctl.host.gpus import Gpu, find_gpu, parse_capability

X86 = "x86_64"
# Besides `gpu`, these keys take one value for all the cards, or a list with a value for each.
FACTS_OF_EACH_CARD = ("vram_gb", "used_vram_gb", "capability", "display")
_USED_STEP_GB = 0.5  # Coarse, so that a desktop's small changes do not change the recipe.


class Card(NamedTuple):
    """One GPU. Sizes are in GiB, and `vram_gb` is 0 if it is not known."""

    number: int  # As nvidia-smi counts.
    name: str
    vram_gb: float
    used_gb: float  # By other programs.
    sm: int | None  # The compute capability as one number: 86 for 8.6.
    drives_display: bool | None
    shares_ram: bool
    known: Gpu | None

    @property
    def free_bytes(self) -> float:
        """The VRAM that a server can have. A card whose size is known has one byte at least."""
        return self.vram_gb and max(1, (self.vram_gb - self.used_gb) * GIB)

    @property
    def vendor(self) -> str | None:
        """The maker. Only NVIDIA's cards have a compute capability."""
        return self.known.vendor if self.known else "nvidia" if self.sm else None

    @property
    def gb_per_s(self) -> float | None:
        """The bandwidth of the card's memory. Some cards are sold in sizes that differ in it."""
        sized = find_gpu(f"{self.known.name} {round(self.vram_gb)}GB") if self.known else None
        return sized.gb_per_s if sized else None

    @property
    def kind(self) -> tuple[str, int]:
        """What equal cards have in common."""
        return self.known.name if self.known else self.name, round(self.vram_gb)


def cards_of(facts: Mapping[str, Any]) -> tuple[Card, ...]:
    """The cards of one node. There is one at least, which has no known size if the facts name no GPU."""
    stated = ((key, facts[key]) for key in ("gpu", "gpus", "shares_ram", "ram_gb", *FACTS_OF_EACH_CARD) if key in facts)
    return _cards(tuple((key, tuple(value) if isinstance(value, list) else value) for key, value in stated))


def cpu_of(facts: Mapping[str, Any]) -> str:
    """The architecture of the hardware's CPU."""
    known = cards_of(facts)[0].known
    return str(facts.get("cpu") or (known and known.cpu) or X86)


def counted(cards: Iterable[Card]) -> list[str]:
    """Each kind of card with its number, as in "2x RTX 3090"."""
    return [f"{count}x {name}" for name, count in Counter(card.name for card in cards).items()]


def device_facts(devices: Sequence[Device]) -> dict[str, object]:
    """The lasting facts of installed cards."""
    facts = {"gpu": one_or_each([each.name for each in devices]), "gpus": len(devices)}
    # One name may cover several sizes of VRAM, so the measured size counts.
    facts["vram_gb"] = one_or_each([each.vram_bytes and round(each.vram_bytes / GIB, 1) for each in devices])
    if not all(find_gpu(each.name) for each in devices):
        facts["capability"] = one_or_each([each.capability and "{}.{}".format(*each.capability) for each in devices])
        facts["shares_ram"] = not any(each.vram_bytes for each in devices) or None
    return {key: value for key, value in facts.items() if value is not None}


def passing_facts(devices: Sequence[Device]) -> dict[str, object]:
    """What the cards are busy with now. `hardware: auto` lacks these facts, or a server would count against itself."""
    used = [(each.vram_bytes or 0) - each.free_bytes if each.free_bytes is not None else 0 for each in devices]
    rounded = [round(size / GIB / _USED_STEP_GB) * _USED_STEP_GB for size in used]
    facts = {"used_vram_gb": one_or_each(rounded) or None, "display": one_or_each([d.drives_display for d in devices])}
    return {key: value for key, value in facts.items() if value is not None}


def one_or_each(values: Sequence[object]) -> object:
    """A fact as `hardware` states it: the cards' common value, or else a list. None if a card lacks the fact."""
    if not values or None in values:
        return None
    return values[0] if len(set(values)) == 1 else list(values)


@lru_cache(maxsize=256)
def _cards(stated: tuple[tuple[str, Any], ...]) -> tuple[Card, ...]:
    facts = dict(stated)
    count = facts.get("gpus") or (len(facts["gpu"]) if isinstance(facts.get("gpu"), tuple) else 0)
    return tuple(_card(facts, number) for number in range(max(1, count)))


def _card(facts: Mapping[str, Any], number: int) -> Card:
    def own(key: str) -> Any:
        value = facts.get(key)
        return value if not isinstance(value, tuple) else value[number % len(value)] if value else None

    known = find_gpu(name := own("gpu") or "GPU")
    capability = parse_capability(own("capability") or "") or (known and known.capability)
    shares_ram = facts.get("shares_ram", bool(known and known.shares_ram))
    size = (facts.get("ram_gb") if shares_ram else None) or own("vram_gb") or (known.vram_gb if known else 0)
    sm = capability[0] * 10 + capability[1] if capability else None
    return Card(number, name, size, own("used_vram_gb") or 0, sm, own("display"), shares_ram, known)
