"""The CPU and memory limits of a container or a service, under cgroup v1 or v2."""

from collections.abc import Iterator
from pathlib import Path

_MEMORY_FILES = [("memory.max", "memory.current"), ("memory.limit_in_bytes", "memory.usage_in_bytes")]


def cpu_limit(root: Path) -> float | None:
    """How many CPUs' worth of time the tightest quota allows."""
    limits = []
    for folder in _groups(root, "cpu"):
        words = _words(folder / "cpu.max") or _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        if len(words) == 2 and words[0].isdigit():
            limits.append(int(words[0]) / int(words[1]))
    return min(limits, default=None)


def memory_limits(root: Path) -> Iterator[tuple[int, int]]:
    """Each memory limit that applies to this process, with how much of it is still available, in bytes."""
    for folder in _groups(root, "memory"):
        for limit_file, usage_file in _MEMORY_FILES:
            limit, usage = _number(folder / limit_file), _number(folder / usage_file)
            if limit is not None:
                yield limit, max(0, limit - (usage or 0) + _page_cache(folder))


def _page_cache(folder: Path) -> int:
    """The bytes of cached files. They count as used, but the kernel frees them on demand."""
    words = _words(folder / "memory.stat")
    stat = dict(zip(words[::2], words[1::2], strict=True))
    return sum(int(stat.get(f"total_{key}", stat.get(key, 0))) for key in ("active_file", "inactive_file"))


def _groups(root: Path, controller: str) -> Iterator[Path]:
    """This process's group and its ancestors: any of them may hold the limit."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / part for part in [group, *group.parents])


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _number(path: Path) -> int | None:
    words = _words(path)
    return int(words[0]) if words and words[0].isdigit() else None
