"""Counts, sizes and times as people read them."""

MIB = 2**20
GIB = 2**30
GB = 10**9


def counted(number: int, noun: str) -> str:
    """The number with a regular noun, as in `1 request` and `1,200 requests`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def part_of_size(done_gb: float, whole_gb: float | None) -> str:
    """Progress as in `120 MB of 2.7 GB`. The whole is left out if it is not known, or has proved too small."""
    sizes = (done_gb, whole_gb) if whole_gb and done_gb <= whole_gb else (done_gb,)
    return " of ".join(f"{size * 1000:.0f} MB" if size < 0.9995 else f"{size:,.1f} GB" for size in sizes)


def duration(seconds: float) -> str:
    """A rough length of time, as in `40 s`, `12 min` and `3 h`."""
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
