"""The instruction sets that the kernels are compiled for, and which of them this CPU has."""

import ctypes
import re
from functools import cache
from pathlib import Path

# What each instruction set adds to the one before, as a map from /proc/cpuinfo's flag to the compiler's option.
_LEVELS = {
    "avx2": {"avx2": "-mavx2", "fma": "-mfma", "f16c": "-mf16c"},
    "avx512": {f"avx512{part}": f"-mavx512{part}" for part in ("f", "bw", "dq", "vl")},
    "avx512_bf16": {"avx512_bf16": "-mavx512bf16", "avx512_vnni": "-mavx512vnni", "avx512vbmi": "-mavx512vbmi"},
    "amx": {"amx_tile": "-mamx-tile", "amx_bf16": "-mamx-bf16"},
}
ISAS = tuple(_LEVELS)
_SYS_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA = 158, 0x1023, 18


def compiler_flags(isa: str) -> list[str]:
    options = [option for level in ISAS[: ISAS.index(isa) + 1] for option in _LEVELS[level].values()]
    if "-mavx512vbmi" in options and "gfni" in _cpuinfo("flags"):  # It only saves time, so no set requires it.
        options.append("-mgfni")
    return [*options, "-DLSG_AMD"] if _cpuinfo("vendor_id") == ["AuthenticAMD"] else options


@cache
def available() -> tuple[str, ...]:
    """The instruction sets that this CPU has, from the oldest to the newest."""
    flags = set(_cpuinfo("flags"))
    found: list[str] = []
    for isa, needs in _LEVELS.items():
        if not flags >= needs.keys() or (isa == "amx" and not _may_use_tiles()):
            break
        found.append(isa)
    return tuple(found)


def candidates(wanted: str) -> tuple[str, ...]:
    """The instruction sets to try, best first: an old compiler may lack the newest."""
    if not available():
        raise ValueError("the engine needs an x86-64 CPU with AVX2")
    if wanted != "auto" and wanted not in available():
        raise ValueError(f"LSG_CPU_ISA={wanted} is not possible here: this CPU has {', '.join(available())}")
    return available()[::-1] if wanted == "auto" else (wanted,)


def _cpuinfo(field: str) -> list[str]:
    line = re.search(rf"^{field}\s*:(.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return line[1].split() if line else []


def _may_use_tiles() -> bool:
    """Linux gives a process room for the tile registers only on request."""
    return bool(ctypes.CDLL(None).syscall(*map(ctypes.c_long, (_SYS_ARCH_PRCTL, _REQUEST_PERMISSION, _TILE_DATA))) == 0)
