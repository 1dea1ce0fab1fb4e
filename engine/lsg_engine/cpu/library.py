"""The native CPU libraries, as ctypes sees them: one for the workers, and one for each format."""

import ctypes
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, c_char_p, c_double, c_float, c_int, c_int32, c_int64, c_void_p
from functools import cache, partial
from pathlib import Path

import torch

from lsg_engine.build import CXX_FLAGS, build_library, load_library
from lsg_engine.cpu.isa import compiler_flags
from lsg_engine.formats import Format
from lsg_engine.formats.gguf.blocks import GgufFormat
from lsg_engine.formats.gguf.tables import table_flags

_NATIVE = Path(__file__).with_name("native")
CHOICES = {
    "order": ("halves", "in_order", "unaided"),
    "cache": ("second_level", "past_outer_levels", "first_level"),
    "tasks": ("fused", "fused_short_down", "by_matrix"),
    "fetch_while_waiting": ("no", "yes"),
}
"""The ways of working that the engine times on its host, each with its options."""


class Seat(ctypes.Structure):
    _fields_ = (("home", c_int32), ("cpu_count", c_int32), ("cpus", POINTER(c_int32)), ("is_slow", c_int32))


class Choices(ctypes.Structure):
    """See native/choices.hpp."""

    _fields_ = tuple((name, c_int32) for name in CHOICES)


class MatrixShape(ctypes.Structure):
    _fields_ = (
        ("kernels", c_void_p),
        ("row_bytes", c_int64),
        *((name, c_int32) for name in ("rows", "cols", "block_rows", "block_cols", "half_scales", "scale_bytes")),
    )

    @classmethod
    def of(cls, isa: str, format: Format, rows: int, cols: int) -> "MatrixShape":
        blocks = format.block_rows or rows, format.block_cols or cols
        scales = format.scale_dtype == torch.float16, format.scale_bytes
        return cls(format_library(isa, format).lsg_kernels(), format.row_bytes(cols), rows, cols, *blocks, *scales)


class MatrixInfo(ctypes.Structure):
    _fields_ = (*((name, c_int64) for name in ("codes", "scales", "global_scale", "bias")), ("shape", MatrixShape))


class StripeInfo(ctypes.Structure):
    _fields_ = (
        ("base", c_void_p),
        ("record_bytes", c_int64),
        ("size", c_int32),
        *((name, MatrixInfo) for name in ("gate", "up", "down")),
    )


class Activation(ctypes.Structure):
    _fields_ = (("kind", c_int32), ("alpha", c_float), ("limit", c_float))


class ExpertsInfo(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("experts", "hidden", "half")),
        ("activation", Activation),
        ("stripe_count", c_int32),
        ("stripes", POINTER(StripeInfo)),
    )


class DenseInfo(ctypes.Structure):
    _fields_ = (
        ("codes", c_void_p),
        ("scales", c_void_p),
        ("global_scale", c_float),
        ("half", c_int32),
        ("shape", MatrixShape),
    )


@cache
def library(isa: str) -> ctypes.CDLL:
    path = build_library(f"cpu-{isa}", [_NATIVE / "api.cpp"], flags=(*CXX_FLAGS, *compiler_flags(isa)))
    return load_library(
        path,
        lsg_workers_create=(c_void_p, POINTER(Seat), c_int, c_int, c_double, c_int, c_void_p, c_int),
        lsg_workers_destroy=(None, c_void_p),
        lsg_workers_reseat=(c_int, c_void_p, POINTER(Seat), c_int),
        lsg_workers_fix_choices=(c_int, c_void_p, POINTER(Choices)),
        lsg_workers_unpinned=(c_int, c_void_p),
        lsg_workers_error=(c_char_p, c_void_p),
        lsg_experts_create=(c_void_p, c_void_p, POINTER(ExpertsInfo)),
        lsg_experts_destroy=(None, c_void_p),
        lsg_experts_forward=(c_int, c_void_p, c_void_p, c_void_p, c_void_p, c_int, c_int, c_void_p, c_void_p),
        lsg_dense_create=(c_void_p, c_void_p, POINTER(DenseInfo)),
        lsg_dense_destroy=(None, c_void_p),
        lsg_dense_forward=(c_int, c_void_p, c_void_p, c_int, c_void_p, c_int64),
        lsg_dense_rows=(c_int, c_void_p, c_void_p, c_int, c_void_p),
    )


@cache
def format_library(isa: str, format: Format) -> ctypes.CDLL:
    flags = *CXX_FLAGS, *compiler_flags(isa), f"-DLSG_FORMAT={type(format).__name__}"
    path = build_library(
        f"cpu-{isa}-{format.name}",
        [_NATIVE / "format.cpp"],
        flags=(*flags, *_gguf_flags(format)) if isinstance(format, GgufFormat) else flags,
        headers=[format.folder / "cpu.hpp"],
    )
    return load_library(path, lsg_kernels=(c_void_p,))


def _gguf_flags(format: GgufFormat) -> list[str]:
    """What native/gguf/ knows of a type, besides its decoder."""
    macros = {
        "BLOCK_COLS": format.block_cols,
        "CODE_BYTES": format.code_bytes,
        "SCALE_BYTES": format.scale_bytes,
        "FIELDS": ",".join(f"{field.name}={in_plane.start}" for field, _, in_plane in format.places()),
    }
    return [*table_flags(), *(f"-DLSG_{name}={value}" for name, value in macros.items())]


def compile_formats(isa: str, formats: Iterable[Format]) -> None:
    """Builds the formats' libraries side by side. Any thread may call it."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(threads.map(partial(format_library, isa), set(formats)))
