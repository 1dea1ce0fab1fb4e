"""The native CUDA libraries, as ctypes sees them. Each structure mirrors the one of its name in native/arguments.h."""

import ctypes
import math
import shlex
from collections.abc import Sequence
from ctypes import POINTER, Structure, c_char_p, c_float, c_int, c_int32, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import NamedTuple

import torch

from lsg_engine.build import PACKAGE, build_library, load_library
from lsg_engine.layout import ExpertLayout
from lsg_engine.pool.library import Request, Stripe
from lsg_engine.spec import ACTIVATION_KINDS
from lsg_engine.toolchain import Capability, choose

_NATIVE = Path(__file__).with_name("native")
BLOCK_BYTES = 16
"""The size of the native Block."""


class Device(Structure):
    _fields_ = (
        ("mailbox", c_void_p),
        ("state", c_void_p),
        ("streams", c_void_p),
        ("patience_ns", c_uint64),
        ("pauses", c_int32),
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


class Layer(Structure):
    _fields_ = (
        ("experts", c_int32),
        ("slots", c_int32),
        ("expert_bytes", c_int64),
        ("slot_memory", c_void_p),
        ("buffer", c_void_p),
        ("slot_table", c_void_p),
        ("sources", POINTER(Stripe)),
        ("parts", POINTER(StripeParts)),
        ("alpha", c_float),
        ("limit", c_float),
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


def compile_step(compiler: Compiler, layout: ExpertLayout) -> Path:
    """The kernels are built for one shape and format of experts. native/shape.cuh explains the macros."""
    spec, format, sizes = layout.spec, layout.spec.formats.up, [each.size for each in layout.stripes]
    constants = {
        "HIDDEN": spec.hidden,
        "INNER": spec.intermediate,
        "STRIPES": len(sizes),
        "WIDEST_STRIPE": max(sizes),
        "COMMON_DIVISOR": math.gcd(spec.hidden, *sizes),
        "BLOCK_ROWS": format.block_rows,
        "BLOCK_COLS": format.block_cols,
        "HALF": spec.dtype == torch.float16,
        "HALF_SCALES": format.scale_dtype == torch.float16,
        "GLOBAL_SCALE": format.has_global_scale,
        "GATED": spec.activation.gated,
        "BIAS": spec.has_bias,
        "ACTIVATION": ACTIVATION_KINDS.index(spec.activation.kind),
    }
    flags = [*compiler.flags, *(f"-DLSG_{name}={int(value)}" for name, value in constants.items())]
    source = PACKAGE / "formats" / format.name / "gpu.cu"
    return build_library(f"gpu-{format.name}", [source], compiler=compiler.command, flags=flags)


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
        lsg_streams_await_ahead=(c_int, streams, stream),
        lsg_dma_create=(c_int, c_int, c_int, POINTER(dma)),
        lsg_dma_destroy=(None, dma),
    )


def step_library(compiler: Compiler, layout: ExpertLayout) -> ctypes.CDLL:
    stream, layer = c_void_p, POINTER(Layer)
    return load_library(
        compile_step(compiler, layout),
        lsg_gpu_block_pairs=(c_int, c_int, c_int, c_int),
        lsg_gpu_step=(c_int, stream, POINTER(Device), layer, layer, POINTER(Request), POINTER(Batch)),
    )
