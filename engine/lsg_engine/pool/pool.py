"""A rank's pool: every layer's slots, and the native planner and fill thread behind them."""

import ctypes
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch

from lsg_engine import memory
from lsg_engine.cpu import CpuExperts
from lsg_engine.pool.library import Counters, LayerInfo, Link, Options, library
from lsg_engine.pool.mailbox import Mailbox
from lsg_engine.settings import Settings
from lsg_engine.store import ExpertRecords, HostStore


class Policy(NamedTuple):
    """An expert's score is its uses, each halved every `half_life` steps. The coldest slot is the one to go."""

    half_life: float = 3
    # A background fill reads the expert a second time, so its score must be this many times the evicted one's.
    fill_margin: float = 4


class Slots(ExpertRecords):
    """One layer's slots. Each holds an expert's fragments end to end."""

    def __init__(self, store: HostStore, count: int, device: torch.device) -> None:
        self.spec, self.layout, self.experts = store.spec, store.layout, count
        self.memory = torch.empty((count, store.layout.nbytes), dtype=torch.uint8, device=device)
        self.fragments = [self.memory[:, part.slot_offset :][:, : part.nbytes] for part in store.layout.fragments]


class Pool:
    """`link` moves bytes to the device; without one they are copied in memory. `pin` prepares memory for it."""

    def __init__(
        self,
        settings: Settings,
        link: Link | None = None,
        pin: Callable[[torch.Tensor], object] = lambda _: None,
        policy: Policy | None = None,
    ) -> None:
        self.mailbox = Mailbox()
        self._settings = settings
        self._pin = pin
        self._native = library()
        self.layers: list[tuple[CpuExperts, Slots]] = []
        self._rings: dict[int, torch.Tensor] = {}
        self._listener: int | None = None
        options = Options(
            settings.pool_window,
            settings.pool_inflight,
            settings.pool_decode,
            settings.verify_resident,
            settings.verify_pump,
            settings.pool_det_split,
            settings.pool_split_probe,
            _pcie_share(settings) if link else 0,
            *(policy or Policy()),
        )
        self._counters = (ctypes.c_int64 * len(Counters._fields))()
        self._closing = threading.Lock()
        self._handle = self._native.lsg_pool_create(options, link, self.mailbox.memory.data_ptr())

    def add_layer(self, cpu: CpuExperts, slots: Slots) -> int:
        ring = self._ring(slots.layout.nbytes) if slots.experts and not self._settings.pool_no_stage else None
        fragments = torch.tensor([(each.data_ptr(), each.shape[1]) for each in cpu.store.fragments], device="cpu")
        info = LayerInfo(
            cpu.store.experts,
            slots.experts,
            len(fragments),
            fragments.data_ptr(),
            slots.memory.data_ptr(),
            None if ring is None else ring.data_ptr(),
            slots.layout.nbytes,
            cpu.entry,
            cpu.handle,
        )
        self.layers.append((cpu, slots))
        return int(self._native.lsg_pool_add_layer(self._handle, info))

    def answer(self) -> None:
        """Plans and computes the request in the mailbox, on this thread."""
        self._native.lsg_pool_answer(self._handle)

    def listen(self, cpus: Sequence[int]) -> None:
        """From now on a thread on `cpus` answers each request as it arrives."""
        allowed = (ctypes.c_int32 * len(cpus))(*cpus)
        mailbox, power_saving = self.mailbox.memory.data_ptr(), self._settings.power_saving
        self._listener = self._native.lsg_listener_start(self._handle, mailbox, allowed, len(cpus), power_saving)

    def stop_listening(self) -> None:
        self._native.lsg_listener_stop(self._listener)
        self._listener = None

    def ready_slots(self, layer: int) -> list[int]:
        """Each expert's slot, or -1."""
        slots = (ctypes.c_int32 * self.layers[layer][0].store.experts)()
        self._native.lsg_pool_ready_slots(self._handle, layer, slots)
        return list(slots)

    def seed(self, layer: int, experts: Sequence[int]) -> None:
        """Starts to fill the free slots with these experts, in order. Evicts nothing."""
        self._native.lsg_pool_seed(self._handle, layer, (ctypes.c_int32 * len(experts))(*experts), len(experts))

    def drain(self) -> None:
        """Returns when every fill has landed."""
        if not self._native.lsg_pool_drain(self._handle, self._settings.stall_seconds):
            raise RuntimeError("the pool's fills did not land within LSG_STALL_SECONDS")

    def counters(self) -> Counters:
        """Any thread may ask, and a closed pool gives the last that it gave."""
        with self._closing:
            if self._handle:
                self._native.lsg_pool_counters(self._handle, self._counters)
            return Counters(*self._counters)

    @property
    def slot_bytes(self) -> int:
        return sum(slots.memory.numel() for _, slots in self.layers)

    def close(self) -> None:
        self.stop_listening()
        with self._closing:
            self._native.lsg_pool_destroy(self._handle)
            self._handle = None

    def _ring(self, expert_bytes: int) -> torch.Tensor:
        if expert_bytes not in self._rings:
            self._rings[expert_bytes] = memory.allocate(self._settings.pool_inflight * expert_bytes, None)
            self._pin(self._rings[expert_bytes])
        return self._rings[expert_bytes]


def _pcie_share(settings: Settings) -> float:
    """A fetch reads the store directly, so the staged path has none; a measured share would not repeat."""
    if not settings.pool_no_stage or (settings.pcie_share is None and settings.pool_det_split):
        return 0
    return -1 if settings.pcie_share is None else settings.pcie_share
