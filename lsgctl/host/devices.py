"""The GPUs installed in this host, as nvidia-smi reports them."""

import csv
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lsgctl.amounts import MIB
from lsgctl.host.gpus import find_gpu, parse_capability

_QUERY = "index,uuid,name,compute_cap,memory.total,memory.free,display_active"
_NEEDED_COLUMNS = 6
_SMI_SECONDS = 30
# A line of `nvidia-smi -L` for a MIG instance, such as "  MIG 3g.40gb  Device 0: (UUID: MIG-...)".
_MIG = re.compile(r"\s+MIG \S*?(\d+)gb\S*\s+Device\s+\d+: \(UUID: (MIG-[^)]+)\)")


@dataclass(frozen=True)
class Device:
    """One installed GPU. A figure that the driver does not report is None."""

    index: int
    uuid: str
    name: str
    capability: tuple[int, int] | None
    vram_bytes: int | None
    free_bytes: int | None
    drives_display: bool | None = None


class SmiAnswer(NamedTuple):
    """What nvidia-smi printed, or else its error message. Both are empty if nvidia-smi is not installed."""

    lines: Sequence[str] = ()
    complaint: str | None = None


def installed_devices() -> tuple[Device, ...]:
    """The host's GPUs in PCI order, with MIG instances in their card's place. There are none without a driver."""
    table = nvidia_smi(f"--query-gpu={_QUERY}", "--format=csv,noheader,nounits").lines
    cards = [_device(*row) for row in csv.reader(table, skipinitialspace=True) if len(row) >= _NEEDED_COLUMNS]
    listing = nvidia_smi("-L").lines if cards else []
    return tuple(device for card in cards for device in _instances(card, listing) or [card])


def visible_devices(devices: Sequence[Device], selection: str | None) -> tuple[Device, ...]:
    """The GPUs that CUDA_VISIBLE_DEVICES=`selection` leaves visible. Like CUDA, it stops at an unknown entry.

    A server can use only one MIG instance, and no other GPU beside it.
    """
    chosen = list(devices) if selection is None else []
    for entry in (part.strip() for part in selection.split(",")) if selection is not None else ():
        by_uuid = entry.startswith(("GPU-", "MIG-"))
        matches = [d for d in devices if entry == str(d.index) or (by_uuid and d.uuid.startswith(entry))]
        if not matches or (by_uuid and len(matches) > 1):
            break
        chosen.append(matches[0])
    return tuple([device for device in chosen if device.uuid.startswith("MIG-")][:1] or chosen)


def nvidia_smi(*arguments: str) -> SmiAnswer:
    """Runs nvidia-smi."""
    command = ["nvidia-smi", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_SMI_SECONDS)
    except OSError:
        return SmiAnswer()
    except subprocess.TimeoutExpired:
        return SmiAnswer(complaint=f"it did not answer within {_SMI_SECONDS} s")
    if done.returncode:
        return SmiAnswer(complaint=" ".join((done.stdout + done.stderr).split())[:400] or f"status {done.returncode}")
    return SmiAnswer(done.stdout.splitlines())


def _instances(card: Device, listing: Sequence[str]) -> list[Device]:
    """The card's MIG instances. Each one's memory is taken from its profile's name, in decimal GB."""
    instances, is_ours = [], False
    for line in listing:
        if line.startswith("GPU "):
            is_ours = line.startswith(f"GPU {card.index}:")
        elif is_ours and (match := _MIG.match(line)):
            instances.append(replace(card, uuid=match[2], vram_bytes=int(match[1]) * 10**9, free_bytes=None))
    return instances


def _device(index: str, uuid: str, name: str, capability: str, total: str, free: str, display: str = "") -> Device:
    known, drives_display = find_gpu(name), {"Enabled": True, "Disabled": False}.get(display)
    name = known.name if known else name
    return Device(int(index), uuid, name, parse_capability(capability), _mib(total), _mib(free), drives_display)


def _mib(text: str) -> int | None:
    """Bytes from a figure in MiB. None for "[N/A]", the answer of cards that share the host's memory."""
    return int(text) * MIB if text.isdigit() else None
