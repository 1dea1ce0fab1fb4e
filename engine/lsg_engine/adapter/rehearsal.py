"""A session that makes a model's layers and refuses what a real session would, with no GPU, threads or experts' RAM."""

from types import SimpleNamespace
from typing import Any, cast

import torch

from lsg_engine.adapter.session import Session
from lsg_engine.adapter.tiers import Tiers
from lsg_engine.copier import Copier
from lsg_engine.cpu import Workers
from lsg_engine.runtime import Runtime
from lsg_engine.settings import Settings
from lsg_engine.spec import ExpertSpec
from lsg_engine.store import HostStore


class Rehearsal(Session):
    def start(self, settings: Settings, device: torch.device, *_: Any, **__: Any) -> None:
        self.runtime = Runtime(settings, cast(Workers, SimpleNamespace(unpinned=0)), device)
        self.copier = cast(Copier, None)
        self.tiers = Tiers(settings, self.copier, 1, self._warn)
        self.ram.available = 2**60  # The recipe may be for another host, so RAM is not checked.
        self.started = True

    def new_store(self, spec: ExpertSpec, experts: int) -> HostStore:
        return HostStore(spec, 1)

    def reserve(self) -> None:
        """Takes no RAM."""

    def take_over_cpu_layers(self, model: torch.nn.Module) -> None:
        """Does nothing, since a rehearsal's layers have no weights."""

    def announce(self) -> None:
        """Does nothing, since no supervisor waits for a rehearsal."""

    def _describe(self) -> dict[str, Any]:
        return {}
