"""The host that a new recipe is for: this one as it is now, or the one that the options describe."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from lsgctl import cluster
from lsgctl.errors import LsgctlError
from lsgctl.fit.sizing import sizing
from lsgctl.host import detect
from lsgctl.host.cards import Card, cards_of, counted, passing_facts
from lsgctl.host.driver import driver_complaint
from lsgctl.host.shorthand import named_host
from lsgctl.new.layouts import Usable
from lsgctl.recipe import Overrides, Recipe
from lsgctl.recipe.resolving.layers import SET

_UNITS = {"ram_gb": "GiB of RAM", "cores": "cores"}


class ThisHost(NamedTuple):
    """`facts` has every installed card, since a recipe names cards by nvidia-smi's numbers. The shell may hide some."""

    facts: Mapping[str, object]
    visible: tuple[int, ...]


def this_host() -> ThisHost:
    """This host, with what its cards are busy with."""
    host = detect()
    visible = host.devices
    is_divided = any(each.uuid.startswith("MIG-") for each in visible)
    devices = host.installed if visible and not is_divided and "CUDA_VISIBLE_DEVICES" in os.environ else visible
    facts = replace(host, devices=devices).hardware() | passing_facts(devices)
    numbers = [each.uuid for each in devices]
    return ThisHost(facts, tuple(numbers.index(each.uuid) for each in visible))


def is_this_host(overrides: Overrides) -> bool:
    """A GPU that the user names is not this host's, so this host's other facts would mislead."""
    return overrides.hardware in (None, "auto") and not any(each.startswith("hardware.gpu=") for each in overrides.set)


def usable_cards(recipe: Recipe, visible: tuple[int, ...] | None) -> Usable:
    """The cards that the recipe's own settings leave, or else those that the shell leaves `visible` on this host."""
    first, step = cluster.first_gpu_and_step(recipe)
    cards = cluster.visible_cards(recipe)
    if recipe.get(cluster.VISIBLE_GPUS) or first or step > 1 or recipe.hardware.nodes > 1:
        return Usable(cards[first::step] or cards, is_in_order=True)
    return Usable(tuple(card for card in cards if card.number in (visible or ())) or cards)


def has_no_gpu(recipe: Recipe, overrides: Overrides) -> bool:
    """Whether the recipe is for a CPU. Raises if too little is known of the GPUs."""
    if recipe.text("args.device") != "cpu" and recipe.hardware.gpus != 0:
        if unsized := next((card for card in cards_of(recipe.hardware.facts) if not card.vram_gb), None):
            hint = "give it in GiB, with --set hardware.vram_gb=NUMBER or in the hardware layer; or set hardware.gpus=0"
            raise LsgctlError(f"the memory of the {unsized.name} is not known", hint=hint)
        return False
    is_meant = any(each.startswith(("hardware.gpus=", "args.device=")) for each in overrides.set)
    is_meant |= os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not is_this_host(overrides)
    # A host whose driver is broken seems to have no GPU, and would get a recipe for its CPU.
    if not is_meant and (complaint := driver_complaint()):
        hint = "mend the driver; a reboot is often enough. For a recipe without a GPU, add --set hardware.gpus=0"
        raise LsgctlError(f"this host's GPUs are not known, since nvidia-smi fails: {complaint}", hint=hint)
    return True


def described(recipe: Recipe) -> str:
    """The hardware in a few words."""
    hardware = recipe.hardware
    on_cpu = hardware.gpus == 0 or recipe.text("args.device") == "cpu"
    gpus = "the CPU" if on_cpu else " and ".join(counted(cards_of(hardware.facts)))
    nodes = f"{hardware.nodes} nodes of " if hardware.nodes > 1 else ""
    return nodes + gpus + (f" with {hardware.ram_gb:g} GiB of RAM" if hardware.ram_gb else "")


def assumptions(recipe: Recipe, usable: tuple[Card, ...]) -> Iterator[str]:
    """What was taken for granted about the host, and how to say otherwise."""
    hardware = recipe.hardware
    assumed = [key for key in _UNITS if key in hardware.facts and not _is_set(recipe, key)]
    # A few files of the library have the names of cards, and a user who names the cards may not expect the file.
    if assumed and hardware.cores and hardware.name and _names_cards(hardware.name):
        facts = " and ".join(f"{hardware.facts[key]:g} {_UNITS[key]}" for key in assumed)
        options = " ".join(f"--set hardware.{key}=N" for key in assumed)
        yield f"The host {hardware.name} is taken to have {facts}. To change that: {options}"
    for card in usable:
        if card.used_gb > card.vram_gb * sizing()["new"]["busy_share"]:
            held = f"Other programs keep the {card.used_gb:g} GiB that they hold of GPU {card.number}."
            yield f"{held} To size for empty cards: --set hardware.used_vram_gb=0"


def _is_set(recipe: Recipe, key: str) -> bool:
    return any(layer.kind == "hardware" and layer.label == SET and key in layer.block for layer in recipe.layers)


def _names_cards(name: str) -> bool:
    with suppress(LsgctlError):  # A file may have a name such as 4090+other.
        return named_host(name) is not None
    return False
