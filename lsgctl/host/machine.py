"""What this process may use of this host."""

import math
import os
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lsgctl.amounts import GIB
from lsgctl.host import cgroup
from lsgctl.host.cards import X86, device_facts
from lsgctl.host.devices import Device, installed_devices, visible_devices


@dataclass(frozen=True)
class Host:
    """The part of a machine that this process may use. `cores` counts physical cores."""

    devices: tuple[Device, ...]
    cores: int
    threads_per_core: int
    numa_nodes: int
    ram_bytes: int
    available_ram_bytes: int
    cpu_name: str = ""
    cpu_flags: frozenset[str] = frozenset()
    cpu: str = X86
    installed: tuple[Device, ...] = ()  # With the devices that CUDA_VISIBLE_DEVICES hides.

    def hardware(self) -> dict[str, object]:
        """The lasting facts, under the keys of a recipe's `hardware`."""
        return {
            **device_facts(self.devices),
            **({"cpu": self.cpu} if self.cpu != X86 else {}),
            "cores": self.cores,
            "threads_per_core": self.threads_per_core,
            "numa_nodes": self.numa_nodes,
            "ram_gb": max(1, round(self.ram_bytes / GIB)),
        }


def detect(env: Mapping[str, str] = os.environ, root: Path = Path("/")) -> Host:
    """Describes this host, counting only what CPU affinity, cgroup limits and `env`'s CUDA_VISIBLE_DEVICES allow."""
    import psutil  # Imported late, since lint needs only the GPU table and has to start fast.

    cpus = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else list(range(os.cpu_count() or 1))
    folders = [root / f"sys/devices/system/cpu/cpu{cpu}" for cpu in cpus]
    cores = len({_read(folder / "topology/thread_siblings_list") or folder.name for folder in folders})
    threads = len(cpus)
    if quota := cgroup.cpu_limit(root):
        threads = min(threads, max(1, math.floor(quota)))
        cores = min(cores, threads)

    memory = psutil.virtual_memory()
    limits = [(memory.total, memory.available), *cgroup.memory_limits(root)]
    cpuinfo, installed = _first_cpu(root), installed_devices()
    return Host(
        devices=visible_devices(installed, env.get("CUDA_VISIBLE_DEVICES")),
        cores=cores,
        threads_per_core=threads // cores,
        numa_nodes=len({node.name for folder in folders for node in folder.glob("node[0-9]*")}) or 1,
        ram_bytes=min(total for total, _ in limits),
        available_ram_bytes=min(available for _, available in limits),
        cpu_name=cpuinfo.get("model name", ""),
        cpu_flags=frozenset(cpuinfo.get("flags", "").split()),
        cpu=platform.machine(),
        installed=installed,
    )


@cache
def this_hardware() -> dict[str, object]:
    """What `hardware: auto` stands for."""
    return detect().hardware()


def _first_cpu(root: Path) -> dict[str, str]:
    lines = _read(root / "proc/cpuinfo").split("\n\n")[0].splitlines()
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
