"""The native CUDA libraries, as ctypes sees them. Each structure mirrors the one of its name in native/."""

import ctypes
import math
import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, Structure, c_char_p, c_float, c_int, c_int32, c_int64, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

from lsg_engine.build import build_library, load_library
from lsg_engine.formats import Format
from lsg_engine.formats.gguf.blocks import GgufFormat
from lsg_engine.formats.gguf.tables import table_flags
from lsg_engine.layout import ExpertLayout
from lsg_engine.pool.library import Request, Stripe
from lsg_engine.spec import ACTIVATION_KINDS, ExpertSpec
from lsg_engine.toolchain import Capability, choose

_NATIVE = Path(__file__).with_name("native")
BLOCK_BYTES = 16
"""The size of the native Block."""
DENSE_COLS = 32
"""A packed dense layer's columns are a multiple of this."""


class Device(Structure):
    _fields_ = (
        ("mailbox", c_void_p),
        ("state", c_void_p),
        ("streams", c_void_p),
        ("patience_ns", c_uint64),
        ("pauses", c_int32),
        ("follows_pulse", c_int32),
    )


class MatrixParts(Structure):
    _fields_ = (("codes", c_int32), ("scales", c_int32), ("global_scale", c_int32), ("bias", c_int32))


class StripeParts(Structure):
    _fields_ = (
        ("first", c_int32),
        ("size", c_int32),
        ("gate", MatrixParts),
        ("up", MatrixParts),
        ("down", MatrixParts),
    )


class StreamBuffer(Structure):
    _fields_ = (("memory", c_void_p), ("half_bytes", c_int64))


class Layer(Structure):
    _fields_ = (
        ("experts", c_int32),
        ("slots", c_int32),
        ("expert_bytes", c_int64),
        ("slot_memory", c_void_p),
        ("buffer", StreamBuffer),
        ("slot_table", c_void_p),
        ("sources", POINTER(Stripe)),
        ("parts", POINTER(StripeParts)),
        ("alpha", c_float),
        ("limit", c_float),
        ("gate", c_void_p),
        ("up", c_void_p),
        ("down", c_void_p),
    )


class Router(Structure):
    TYPES = torch.bfloat16, torch.float16, torch.float32
    _fields_ = (
        ("type", c_int32),
        ("experts", c_int32),
        *((name, c_void_p) for name in ("weight", "scale", "bias", "choice_bias", "rows")),
    )


class Batch(Structure):
    _fields_ = (
        ("x", c_void_p),
        ("ids", c_void_p),
        ("weights", c_void_p),
        ("out", c_void_p),
        ("order", c_void_p),
        ("hit_blocks", c_void_p),
        ("wave_blocks", c_void_p),
        ("inner", c_void_p),
        ("pair_out", c_void_p),
        ("real_rows", c_void_p),
        ("first_row", c_int32),
    )


class Dense(Structure):
    _fields_ = (
        ("codes", c_void_p),
        ("scales", c_void_p),
        ("global_scale", c_void_p),
        ("rows", c_int32),
        ("cols", c_int32),
    )


class Compiler(NamedTuple):
    command: str
    flags: Sequence[str]

    @classmethod
    def for_gpu(cls, capability: Capability) -> "Compiler":
        tools = choose(capability, str(torch.version.cuda))
        flags = [*tools.flags, "-std=c++17", "-O2", "-arch=sm_{}{}".format(*capability), "--expt-relaxed-constexpr"]
        return cls(shlex.quote(str(tools.toolkit.nvcc)), [*flags, "-shared", "-Xcompiler", "-fPIC,-fvisibility=hidden"])


def compile_link(compiler: Compiler) -> Path:
    return build_library("gpu", [_NATIVE / "link.cu"], compiler=compiler.command, flags=compiler.flags)


def compile_step(compiler: Compiler, layout: ExpertLayout) -> dict[str, Path]:
    """Builds what a layer needs, side by side: the "step" library, and one for each matrix that has its own launch.

    All layers share the first, and layers share a matrix's library if they agree in that matrix.
    """
    builds = {"step": partial(_compile, compiler, "gpu-step", _NATIVE / "step.cu", _step_constants(layout))}
    for matrix, role in _roles(layout.spec).items():
        builds[matrix] = partial(_compile_matrix, compiler, layout, layout.spec.format_of(matrix), role)
    with ThreadPoolExecutor() as threads:
        return dict(zip(builds, threads.map(lambda build: build(), builds.values()), strict=True))


def _roles(spec: ExpertSpec) -> dict[str, str]:
    """The names are those of Role, in native/projection.cuh."""
    if not spec.activation.gated:
        return {"up": "up_without_gate", "down": "down"}
    if spec.formats.gate == spec.formats.up:
        return {"up": "gate_and_up", "down": "down"}
    return {"gate": "gate", "up": "up_after_gate", "down": "down"}


def _step_constants(layout: ExpertLayout) -> dict[str, int | str]:
    return {"HIDDEN": layout.spec.hidden, "STRIPES": len(layout.stripes), "HALF": layout.spec.dtype == torch.float16}


def _compile_matrix(compiler: Compiler, layout: ExpertLayout, format: Format, role: str) -> Path:
    spec, sizes = layout.spec, [each.size for each in layout.stripes]
    constants: dict[str, int | str] = {
        **_step_constants(layout),
        "ROLE": role,
        "INNER": spec.intermediate,
        "WIDEST_STRIPE": max(sizes),
        "COMMON_DIVISOR": math.gcd(spec.hidden, *sizes),
        "BIAS": spec.has_bias,
        "ACTIVATION": 0 if role in ("gate", "down") else ACTIVATION_KINDS.index(spec.activation.kind),
    }
    return _compile_format(compiler, format, role, constants)


def compile_dense(compiler: Compiler, format: Format, dtype: torch.dtype) -> Path:
    return _compile_format(compiler, format, "dense", {"HALF": dtype == torch.float16, "COMMON_DIVISOR": DENSE_COLS})


def _compile_format(compiler: Compiler, format: Format, use: str, constants: dict[str, int | str]) -> Path:
    """formats/scaled.cuh and formats/gguf/blocks.cuh explain the macros."""
    constants = constants | {
        "BLOCK_ROWS": format.block_rows,
        "BLOCK_COLS": format.block_cols,
        "HALF_SCALES": format.scale_dtype == torch.float16,
        "GLOBAL_SCALE": format.has_global_scale,
    }
    if isinstance(format, GgufFormat):
        constants |= {"CODE_BYTES": format.code_bytes, "SCALE_BYTES": format.scale_bytes}
        constants |= {field.name: f"{field.plane}+{in_plane.start}" for field, _, in_plane in format.places()}
        compiler = compiler._replace(flags=[*compiler.flags, *table_flags()])
    return _compile(compiler, f"gpu-{format.name}-{use}", format.folder / "gpu.cu", constants)


def _compile(compiler: Compiler, name: str, source: Path, constants: dict[str, int | str]) -> Path:
    macros = (f"-DLSG_{key}={value if isinstance(value, str) else int(value)}" for key, value in constants.items())
    return build_library(name, [source], compiler=compiler.command, flags=[*compiler.flags, *macros])


def link_library(compiler: Compiler) -> ctypes.CDLL:
    """Each int result is a cudaError_t, except the state's size."""
    memory = streams = dma = stream = c_void_p
    return load_library(
        compile_link(compiler),
        lsg_gpu_error_text=(c_char_p, c_int),
        lsg_gpu_state_bytes=(c_int,),
        lsg_gpu_pin=(c_int, memory, c_int64, POINTER(memory)),
        lsg_gpu_unpin=(c_int, memory),
        lsg_streams_create=(c_int, c_int, POINTER(streams)),
        lsg_streams_destroy=(None, streams),
        lsg_streams_join=(c_int, streams, stream),
        lsg_dma_create=(c_int, c_int, c_int, POINTER(dma)),
        lsg_dma_destroy=(None, dma),
    )


def error_text(compiler: Compiler, error: int) -> str:
    return str(link_library(compiler).lsg_gpu_error_text(error).decode())


def check(compiler: Compiler, error: int) -> None:
    if error:
        raise RuntimeError(f"the engine's CUDA call failed: {error_text(compiler, error)}")


def dense_library(compiler: Compiler, format: Format, dtype: torch.dtype) -> ctypes.CDLL:
    stream = tensor = c_void_p
    return load_library(
        compile_dense(compiler, format, dtype),
        lsg_gpu_dense=(c_int, stream, POINTER(Dense), tensor, c_int, tensor, c_int64),
        lsg_gpu_unpack=(c_int, stream, POINTER(Dense), tensor, c_int, c_int, tensor),
    )


def step_library(compiler: Compiler, layout: ExpertLayout) -> tuple[ctypes.CDLL, dict[str, c_void_p]]:
    """The step's library, and the matrices' functions by their names in Layer."""
    stream, layer, built = c_void_p, POINTER(Layer), compile_step(compiler, layout)
    step = load_library(
        built.pop("step"),
        lsg_gpu_block_pairs=(c_int, c_int, c_int, c_int),
        lsg_gpu_step=(c_int, stream, POINTER(Device), layer, layer, POINTER(Router), POINTER(Request), POINTER(Batch)),
    )
    return step, {name: ctypes.cast(load_library(path).lsg_gpu_multiply, c_void_p) for name, path in built.items()}
