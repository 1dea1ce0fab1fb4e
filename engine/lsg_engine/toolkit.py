"""Finds CUDA's compiler: the system's, or else the one that pip installs beside torch."""

import contextlib
import ctypes
import hashlib
import os
import re
import shutil
import sys
from pathlib import Path

from lsg_engine.build import cache_directory

_SYSTEM_HOME = "/usr/local/cuda"


def nvcc() -> str:
    pip_home = _pip_home()
    return _system_nvcc() or (str(pip_home / "bin/nvcc") if pip_home else "nvcc")


def offer_to_sglang() -> None:
    """Lets SGLang and FlashInfer compile their kernels with what pip installed, where the system has no toolkit."""
    if not shutil.which("ninja"):  # The virtual environment may not be activated.
        os.environ["PATH"] = os.pathsep.join((os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)))
    if not _system_nvcc() and (pip_home := _pip_home()) and (driver := _driver()):
        os.environ["CUDA_HOME"] = str(_laid_out_as_usual(pip_home, driver))


def _system_nvcc() -> str | None:
    homes = filter(None, (os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), _SYSTEM_HOME))
    return next(filter(None, map(shutil.which, ["nvcc", *(f"{home}/bin/nvcc" for home in homes)])), None)


def _pip_home() -> Path | None:
    return next((found.parents[1] for folder in sys.path for found in Path(folder).glob("nvidia/cu*/bin/nvcc")), None)


def _driver() -> Path | None:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    found = re.search(r"/.*/libcuda\.so[.\d]*$", Path("/proc/self/maps").read_text(), re.MULTILINE)
    return Path(found[0]) if found else None


def _laid_out_as_usual(pip_home: Path, driver: Path) -> Path:
    """A folder of links. The linker is told to look for lib64/libcudart.so, and pip has lib/libcudart.so.13."""
    home = cache_directory() / f"cuda-{hashlib.sha256(bytes(pip_home) + bytes(driver)).hexdigest()[:16]}"
    links = {name: pip_home / name for name in ("bin", "include", "nvvm")} | {"lib64/stubs/libcuda.so": driver}
    for library in (pip_home / "lib").iterdir():
        links[f"lib64/{library.name}"] = links[f"lib64/{library.name.rstrip('.0123456789')}"] = library
    (home / "lib64/stubs").mkdir(parents=True, exist_ok=True)
    for name, target in links.items():
        with contextlib.suppress(FileExistsError):
            (home / name).symlink_to(target)
    return home
