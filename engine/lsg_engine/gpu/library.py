"""The native CUDA library, as ctypes sees it."""

import ctypes
import os
import shlex
import shutil
from ctypes import POINTER, c_char_p, c_int, c_int64, c_uint64, c_void_p
from functools import cache
from pathlib import Path

from lsg_engine.build import build_library, load_library

SOURCES = [Path(__file__).with_name("native") / name for name in ("handoff.cu", "link.cu")]


def compiled(capability: tuple[int, int]) -> Path:
    flags = ["-std=c++17", "-O2", "-arch=sm_{}{}".format(*capability), "--expt-relaxed-constexpr"]
    return build_library("gpu", SOURCES, compiler=shlex.quote(nvcc()), flags=[*flags, "-shared", "-Xcompiler", "-fPIC"])


def nvcc() -> str:
    homes = (os.environ.get("CUDA_HOME"), "/usr/local/cuda")
    return shutil.which("nvcc") or next(
        filter(None, (home and shutil.which(f"{home}/bin/nvcc") for home in homes)), "nvcc"
    )


@cache
def library(capability: tuple[int, int]) -> ctypes.CDLL:
    pointer = c_void_p
    return load_library(
        compiled(capability),
        lsg_gpu_error_text=(c_char_p, c_int),
        lsg_gpu_state_bytes=(c_int,),
        lsg_gpu_pin=(c_int, pointer, c_int64, POINTER(pointer)),
        lsg_gpu_unpin=(c_int, pointer),
        lsg_gpu_request=(c_int, *[pointer] * 3, *[c_int] * 5, *[pointer] * 4, c_uint64),
        lsg_gpu_fetch=(c_int, *[pointer] * 3, c_int, pointer, c_int, pointer, c_int64),
        lsg_gpu_combine=(c_int, *[pointer] * 5, *[c_int] * 4, pointer, c_uint64),
        lsg_dma_create=(c_int, c_int, c_int, POINTER(pointer)),
        lsg_dma_destroy=(None, pointer),
    )
