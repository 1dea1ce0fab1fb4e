"""The native library, as ctypes sees it. Each structure mirrors the one of its name in native/."""

import ctypes
from ctypes import POINTER, Structure, c_float, c_int, c_int32, c_int64, c_void_p
from functools import cache
from pathlib import Path

from lsg_engine.build import CXX_FLAGS, build_library, load_library
from lsg_engine.cpu.isa import compiler_flags

# What the native Router supports. It numbers the scoring functions in this order.
SCORINGS = "softmax", "sigmoid", "sqrtsoftplus"
MOST_EXPERTS = 2048
# The native Arithmetic numbers torch's types in this order.
ARITHMETIC_TYPES = "bfloat16", "float16", "float32"
MOST_ARGUMENTS = 12  # of a native Call


class Norm(Structure):
    _fields_ = (("cols", c_int32), ("half", c_int32), ("epsilon", c_float), ("weight_offset", c_float))


class Rotary(Structure):
    _fields_ = (
        ("table", c_void_p),
        *((name, c_int32) for name in ("positions", "table_is_float", "head_size", "turned", "in_halves", "half")),
    )


class Router(Structure):
    _fields_ = (
        *((name, c_int32) for name in ("experts", "top_k", "groups", "top_groups", "scoring", "renormalize")),
        ("scale", c_float),
    )


class Cache(Structure):
    _fields_ = (
        ("keys", c_void_p),
        ("values", c_void_p),
        *((name, c_int32) for name in ("slots", "heads", "kv_heads", "key_size", "value_size", "window", "half")),
        ("scale", c_float),
    )


class Sequences(Structure):
    _fields_ = (
        ("table", c_void_p),
        ("table_rows", c_int64),
        ("table_cols", c_int64),
        *((name, c_void_p) for name in ("requests", "lengths", "fresh", "fresh_slots")),
        ("count", c_int32),
        ("tokens", c_int32),
    )


class Arithmetic(Structure):
    _fields_ = (("count", c_int64), ("input", c_int32), ("output", c_int32), ("factor", c_float))


@cache
def library(isa: str) -> ctypes.CDLL:
    source = Path(__file__).with_name("native") / "api.cpp"
    space = data = c_void_p
    rows = data, c_int64
    return load_library(
        build_library(f"layers-{isa}", [source], flags=(*CXX_FLAGS, *compiler_flags(isa))),
        lsg_norm=(c_int, space, POINTER(Norm), data, data, data, c_int, data, data),
        lsg_rotate=(c_int, space, POINTER(Rotary), data, c_int, *rows, c_int, *rows, c_int, data, data),
        lsg_silu_and_multiply=(c_int, space, c_int, data, c_int, c_int, data),
        lsg_route=(c_int, space, POINTER(Router), data, data, c_int, data, data),
        lsg_attend=(c_int, space, POINTER(Cache), POINTER(Sequences), *rows, *rows, *rows, data),
        lsg_arithmetic=(c_int, POINTER(Arithmetic), data, data, data),
        lsg_call_each=(c_int, POINTER(c_int64), c_int),
    )
