"""The kernels that a server launches, from SGLang's profiler, and whether an SM86 card could run each."""

import gzip
import json
import re
import secrets
import subprocess
from pathlib import Path
from typing import NamedTuple

import psutil
import triton
from lsg_ampere.as_sm86 import SHARED_BYTES

from tests.support.serving import eventually, fetch

ADMIN_KEY = secrets.token_hex()  # A server needs it as --admin-api-key, or it refuses to profile.
_AS_ADMIN = {"Authorization": f"Bearer {ADMIN_KEY}"}
# torch, cuBLAS and NCCL ship kernels for every card and choose among them. Only FP8 products have none for SM86.
_SHIPPED = re.compile(
    r"\bat(_cuda_detail)?::|cublas|cutlass|gemv|xmma|^ampere_|^nvjet_|^nccl|^mem(cpy|set)|softmax_warp"
    r"|^compute_cuda_kernel|^\w+_vectorized\d_kernel"  # torch's too, although outside its namespace
)
_FP8_PRODUCT = re.compile(r"^nvjet_(sm\d+_)?[qr]|gemm.*e[45]m[23]")
_SHIPPED_FOLDERS = re.compile(r"/(torch|nvidia|triton)/|^/usr/(local/(cuda|nvidia)|lib/\w+-linux-gnu)")


class Kernel(NamedTuple):
    name: str
    origin: str  # "library", "SM86" if it was compiled for that, or "other"
    shared_bytes: int

    @property
    def runs_on_sm86(self):
        """A compiler refuses an FP8 instruction when it builds for SM86."""
        if self.origin == "library":
            return not _FP8_PRODUCT.search(self.name)
        return self.origin == "SM86" and self.shared_bytes <= SHARED_BYTES


def during(server, folder, work):
    fetch(
        f"{server.ready().url}/start_profile",
        {"output_dir": str(folder), "activities": ["CPU", "GPU"], "with_stack": False},
        **_AS_ADMIN,
    )
    work()
    fetch(f"{server.url}/stop_profile", {"now": True}, **_AS_ADMIN)
    (trace,) = eventually(lambda: list(folder.glob("*.trace.json.gz")))
    scheduler = psutil.Process(server.reports()[0]["pid"])
    in_triton, in_libraries = _triton_kernels_for_sm86(scheduler), _symbols_for_sm86(scheduler)
    most_shared = {}
    for event in json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]:
        if event.get("cat") != "kernel":
            continue
        whole = event["name"].replace("(anonymous namespace)::", "").removeprefix("void ")
        name = re.split(r"[<(]", whole)[0]
        own = name.rpartition("::")[2]
        built = name in in_triton or f"{len(own)}{own}" in in_libraries or f"-{own}." in in_libraries
        key = name, "library" if _SHIPPED.search(whole) else "SM86" if built else "other"
        most_shared[key] = max(most_shared.get(key, 0), event["args"]["shared memory"])
    return [Kernel(*key, shared) for key, shared in sorted(most_shared.items())]


def _triton_kernels_for_sm86(scheduler):
    """Triton's cache holds the launchers that the process has loaded, and a description of each kernel."""
    caches = {Path(each).parents[1] for each in _libraries(scheduler) if "__triton_launcher" in each}
    described = (json.loads(path.read_text()) for cache in caches for path in cache.glob("*/*.json"))
    return {each["name"] for each in described if each.get("arch") == "sm86"}


def _symbols_for_sm86(scheduler):
    """The mangled names of the loaded libraries' kernels. SM86 runs SM80's code too."""
    list_kernels = triton.knobs.nvidia.cuobjdump.path, "--list-text"
    libraries = (path for path in _libraries(scheduler) if not _SHIPPED_FOLDERS.search(path))
    with_kernels = (path for path in libraries if b".nv_fatbin" in Path(path).read_bytes())
    listed = "".join(
        subprocess.run([*list_kernels, path], capture_output=True, text=True).stdout for path in with_kernels
    )
    return "\n".join(line for line in listed.splitlines() if re.search(r"sm_8[06]\b", line))


def _libraries(process):
    return {path for path in Path(f"/proc/{process.pid}/maps").read_text().split() if path.endswith(".so")}
