"""What one measurement launches and sends."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from lsgctl.ab.records import BASELINE, Sample
from lsgctl.ab.workload import Traffic
from lsgctl.recipe import Recipe
from lsgctl.recipe.resolving.launch_settings import with_settings
from lsgctl.serve.network import LOOPBACK


class Order(NamedTuple):
    """One measurement to take. `label` tells repeats of one launch apart."""

    recipe: Recipe
    traffic: Traffic
    label: str = ""
    side: str = BASELINE
    seconds: float = math.inf  # The arm fails if its start and its requests take longer.
    # A server of this recipe takes the requests, with `recipe`'s variables changed while it runs. It then stays up.
    on: Recipe | None = None
    asks_probes: bool = False  # Also records greedy answers, by which `answers` compares two recipes.
    on_stage: Callable[[str], None] = lambda _: None  # Told again and again what a starting server is doing.
    on_sample: Callable[[Sample, int], None] = lambda *_: None


def on_loopback(recipe: Recipe, port: int) -> Recipe:
    """The recipe on a port of loopback, where no other host's requests can skew the result."""
    address: dict[str, str | int] = {"args.host": LOOPBACK, "args.port": port}
    roles = {name: role._replace(recipe=with_settings(role.recipe, address)) for name, role in recipe.roles.items()}
    return with_settings(replace(recipe, roles=roles), address)
