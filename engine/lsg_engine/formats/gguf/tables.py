"""The `gguf` package's tables, rendered as a header for the CPU's and the GPU's kernels.

Each table is a macro that lists numbers, so that a kernel chooses where the table lies:

    LSG_<TYPE>_GRID     a word for each point, of 32 or 64 bits, whose signed bytes are its weights, lowest first
    LSG_<TYPE>_LEVELS   the whole number that each code stands for
"""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import gguf

from lsg_engine.build import cache_directory, reporting_write_errors


def table_flags() -> tuple[str, str]:
    """The options with which g++ or nvcc reads the header first. Its name has its hash, so it counts toward a key."""
    text = _text()
    header = cache_directory() / f"gguf-tables-{hashlib.sha256(text).hexdigest()[:16]}.h"
    if not header.exists() or header.read_bytes() != text:
        with reporting_write_errors():
            header.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=header.parent) as folder:  # Another process may be reading it.
                (draft := Path(folder) / header.name).write_bytes(text)
                draft.replace(header)
    return "-include", str(header)


@cache
def _text() -> bytes:
    return "".join(f"#define LSG_{name} {', '.join(map(str, numbers))}\n" for name, numbers in _tables()).encode()


def _tables() -> Iterator[tuple[str, Iterable[object]]]:
    for name in gguf.GGMLQuantizationType.__members__:
        decoder = getattr(gguf.quants, name, None)
        if decoder and decoder.grid_hex:
            decoder.init_grid()
            words = decoder.grid.astype("int8").view(f"<u{decoder.grid_shape[1]}").flatten()
            yield f"{name}_GRID", (f"{word:#x}u" for word in words.tolist())
        if decoder and hasattr(decoder, "kvalues"):
            yield f"{name}_LEVELS", decoder.kvalues
