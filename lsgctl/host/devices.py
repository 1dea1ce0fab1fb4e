"""The GPUs installed in this host, as nvidia-smi reports them."""

import csv
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from lsgctl.host.gpus import find_gpu, parse_capability

_QUERY = "index,uuid,name,compute_cap,memory.total,memory.free"
_MIB = 2**20


@dataclass(frozen=True)
class Device:
    """One installed GPU. A figure that the driver does not report is None."""

    index: int
    uuid: str
    name: str
    capability: tuple[int, int] | None
    vram_bytes: int | None
    free_bytes: int | None


def installed_devices() -> tuple[Device, ...]:
    """The host's GPUs in PCI order. There are none without a working NVIDIA driver."""
    command = ["nvidia-smi", f"--query-gpu={_QUERY}", "--format=csv,noheader,nounits"]
    try:
        output = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ()
    rows = csv.reader(output.splitlines(), skipinitialspace=True)
    return tuple(_device(*row) for row in rows if len(row) == len(_QUERY.split(",")))


def visible_devices(devices: Sequence[Device], selection: str | None) -> tuple[Device, ...]:
    """The GPUs that CUDA_VISIBLE_DEVICES=`selection` leaves visible. Like CUDA, it stops at an unknown entry."""
    if selection is None:
        return tuple(devices)
    chosen = []
    for entry in (part.strip() for part in selection.split(",")):
        matches = [
            d for d in devices if entry == str(d.index) or (entry.startswith("GPU-") and d.uuid.startswith(entry))
        ]
        if len(matches) != 1:
            break
        chosen += matches
    return tuple(chosen)


def _device(index: str, uuid: str, name: str, capability: str, total: str, free: str) -> Device:
    known = find_gpu(name)
    return Device(
        int(index), uuid, known.name if known else name, parse_capability(capability), _mib(total), _mib(free)
    )


def _mib(text: str) -> int | None:
    """Bytes from a figure in MiB. None for "[N/A]", the answer of cards that share the host's memory."""
    return int(text) * _MIB if text.isdigit() else None
