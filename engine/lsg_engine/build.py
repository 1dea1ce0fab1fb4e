"""Compiles native libraries on first use, into a cache keyed by their content."""

import contextlib
import ctypes
import fcntl
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).resolve().parent
CXX_FLAGS = ("-std=c++17", "-O2", "-fPIC", "-shared", "-pthread", "-fvisibility=hidden")
_LOCAL_INCLUDE = re.compile(rb'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
_ERROR_LINES = 20


class BuildError(RuntimeError):
    """A native library could not be compiled. The message is meant for the user."""


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lsgctl" / "engine"


def build_library(
    name: str,
    sources: Sequence[Path],
    *,
    compiler: str | None = None,
    flags: Sequence[str] = CXX_FLAGS,
    headers: Sequence[Path] = (),
) -> Path:
    """The shared library built from `sources`, compiled now unless the cache has it undamaged.

    The compiler defaults to $CXX, then g++. `flags` are all of its flags. A quoted #include is looked up beside
    the including file and then from the package's root, and counts toward the key. So do `headers`, which are read
    before each source.
    """
    command = shlex.split(compiler or os.environ.get("CXX") or "g++")
    key = hashlib.sha256(repr((command, tuple(flags))).encode())
    for content in _contents_with_headers([*headers, *sources]):
        key.update(hashlib.sha256(content).digest())
    library = cache_directory() / f"{name}-{key.hexdigest()[:16]}.so"
    if _is_intact(library):
        return library
    if shutil.which(command[0]) is None:
        raise BuildError(
            f"The engine compiles its {name} library on first use, but the compiler {command[0]!r} was not found. "
            + ("Install it." if compiler else "Install g++, or name another C++ compiler in CXX.")
        )
    with reporting_write_errors():
        library.parent.mkdir(parents=True, exist_ok=True)
        with library.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_intact(library):
                included = (word for header in headers for word in ("-include", str(header)))
                _compile([*command, f"-I{PACKAGE}", *map(str, sources), *flags, *included], library)
    return library


@contextlib.contextmanager
def reporting_write_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"Cannot build in {cache_directory()}: {error}. XDG_CACHE_HOME chooses another place."
        raise BuildError(message) from error


def load_library(path: Path, **signatures: Sequence[Any]) -> ctypes.CDLL:
    """Each signature lists the result's type, and then the arguments' types."""
    library = ctypes.CDLL(str(path))
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _compile(command: list[str], library: Path) -> None:
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        output = Path(folder) / library.name
        result = subprocess.run([*command, "-o", str(output)], capture_output=True, text=True, errors="replace")
        if result.returncode or not output.exists():
            detail = "\n".join(result.stderr.splitlines()[:_ERROR_LINES]) or f"exit status {result.returncode}"
            raise BuildError(f"{command[0]} could not compile {library.name}:\n{detail}")
        output.replace(library)
    library.with_suffix(".sha256").write_bytes(_digest(library))


def _is_intact(library: Path) -> bool:
    """A full disk or a power cut can damage a library, and loading it would then crash the process with no message."""
    try:
        return library.with_suffix(".sha256").read_bytes() == _digest(library)
    except FileNotFoundError:
        return False


def _digest(library: Path) -> bytes:
    return hashlib.sha256(library.read_bytes()).hexdigest().encode()


def _contents_with_headers(sources: Sequence[Path]) -> list[bytes]:
    contents: dict[Path, bytes] = {}
    pending = list(sources)
    while pending:
        path = Path(pending.pop()).resolve()
        if path in contents:
            continue
        contents[path] = path.read_bytes()
        for header in map(os.fsdecode, _LOCAL_INCLUDE.findall(contents[path])):
            pending += [found for found in (path.parent / header, PACKAGE / header) if found.is_file()][:1]
    return list(contents.values())
