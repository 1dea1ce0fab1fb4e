"""Run by the engine's interpreter, where lsgctl may not be installed: `probe.py QUESTION [WORD...]`.

Each question is a function here. It prints one line of JSON, and imports neither torch nor SGLang.
"""

import contextlib
import ctypes
import json
import runpy
import sys
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path


def engine() -> dict[str, object]:
    """Which SGLang distributions, modules and plugins this interpreter has, and its versions of CUDA."""
    versions: dict[str, str] = {}
    for each in metadata.distributions():
        if (name := (each.metadata["Name"] or "").lower()).endswith("sglang"):
            versions.setdefault(name, each.version)
    return {
        "versions": versions,
        "safe_path": getattr(sys.flags, "safe_path", False),
        "modules": [name for name in ("sglang", "sglang_router") if find_spec(name)],
        "plugins": [entry.name for entry in metadata.entry_points(group="sglang.srt.plugins")],
        "compiles_kernels": bool(_files_of("sglang", "kernels/jit", "jit_kernel")),
        "torch_cuda": next((runpy.run_path(str(file))["cuda"] for file in _files_of("torch", "version.py")), None),
        "driver_cuda": _driver_cuda(),
    }


def _files_of(package: str, *names: str) -> list[Path]:
    folders = getattr(find_spec(package), "submodule_search_locations", None) or ()
    return [Path(folder, name) for folder in folders for name in names if Path(folder, name).exists()]


def _driver_cuda() -> int:
    """The newest major version of CUDA that the driver's library runs, or 0."""
    version = ctypes.c_int()
    with contextlib.suppress(OSError):
        ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    return version.value // 1000


def model(name: str, revision: str | None = None) -> dict[str, object]:
    """Fetches a hub model's config.json, to learn whether the model can be downloaded."""
    if find_spec("huggingface_hub") is None:
        return {}
    hub = import_module("huggingface_hub")
    try:
        config = hub.hf_hub_download(name, "config.json", revision=revision)
    except Exception as error:  # noqa: BLE001  The hub's errors have no common base across its versions.
        return {"error": type(error).__name__, "detail": (str(error).strip().splitlines() or [""])[0]}
    return {"config": config}


def gguf(name: str, revision: str, cache: str) -> dict[str, object]:
    """Where a GGUF of the hub goes in the hub's cache, and the bytes of each file that may have to be downloaded."""
    if find_spec("lsg_gguf") is None:
        return {}
    reader = import_module("lsg_gguf")
    cache = cache or import_module("huggingface_hub.constants").HF_HUB_CACHE
    try:
        found = reader.read_model(name, revision or None, cache=cache)
    except reader.GgufError as error:
        return {"error": error.message, "hint": error.hint}
    folder = Path(cache, f"models--{reader.hub_name(name).repo.replace('/', '--')}").absolute()
    if not found.commit:
        commit = next((each.name for each in found.files[0].parents if each.parent == folder / "snapshots"), None)
        return {"folder": str(folder), "commit": commit, "sizes": {}}
    ends = sorted((each.offset + each.nbytes, str(each.file)) for each in found.tensors.values())
    return {"folder": str(folder), "commit": found.commit, "sizes": {file: end for end, file in ends}}


if __name__ == "__main__":
    question = {each.__name__: each for each in (engine, model, gguf)}[sys.argv[1]]
    print(json.dumps(question(*sys.argv[2:])))
