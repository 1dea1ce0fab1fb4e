"""The native pool library, as ctypes sees it."""

import ctypes
from ctypes import POINTER, c_double, c_int, c_int32, c_int64, c_void_p
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lsg_engine.build import build_library, load_library

SOURCE = Path(__file__).with_name("native") / "api.cpp"


class Options(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("window", "inflight", "decode", "verify_resident", "verify_pump")),
        *((name, c_int32) for name in ("repeatable", "probe")),
        *((name, c_double) for name in ("pcie_share", "half_life", "fill_margin")),
    )


class Link(ctypes.Structure):
    _fields_ = tuple((name, c_void_p) for name in ("context", "copy", "mark", "wait"))


class LayerInfo(ctypes.Structure):
    _fields_ = (
        *((name, c_int32) for name in ("experts", "slots", "fragment_count")),
        *((name, c_void_p) for name in ("fragments", "slot_memory", "ring")),
        ("ring_stride", c_int64),
        ("entry", c_void_p),
        ("handle", c_void_p),
    )


class Counters(NamedTuple):
    """Hits and misses count each expert once a step, however many tokens chose it."""

    hits: int
    misses: int
    admissions: int
    evictions: int
    fetches: int
    fill_ns: int
    fill_failed: int


class MailboxMap(NamedTuple):
    """Sizes, then byte offsets."""

    nbytes: int
    max_values: int
    max_pairs: int
    block_rows: int
    requested: int
    request: int
    stalled: int
    computed: int
    failed: int
    ids: int
    weights: int
    plan: int
    x: int
    out: int


class PlanMap(NamedTuple):
    """Offsets in a plan, in int32s."""

    cpu_pairs: int
    fetch_count: int
    slot_of_pair: int
    order: int
    blocks: int
    fetches: int
    size: int


@cache
def library() -> ctypes.CDLL:
    return load_library(
        build_library("pool", [SOURCE]),
        lsg_mailbox_map=(None, c_void_p),
        lsg_plan_map=(None, c_int, c_void_p),
        lsg_pool_create=(c_void_p, POINTER(Options), POINTER(Link), c_void_p),
        lsg_pool_destroy=(None, c_void_p),
        lsg_pool_add_layer=(c_int, c_void_p, POINTER(LayerInfo)),
        lsg_pool_answer=(None, c_void_p),
        lsg_pool_ready_slots=(None, c_void_p, c_int, c_void_p),
        lsg_pool_seed=(None, c_void_p, c_int, c_void_p, c_int),
        lsg_pool_drain=(c_int, c_void_p, c_double),
        lsg_pool_counters=(None, c_void_p, c_void_p),
        lsg_listener_start=(c_void_p, c_void_p, c_void_p, c_void_p, c_int, c_int),
        lsg_listener_stop=(None, c_void_p),
    )


@cache
def mailbox_map() -> MailboxMap:
    library().lsg_mailbox_map(values := (c_int64 * len(MailboxMap._fields))())
    return MailboxMap(*values)


@cache
def plan_map(pairs: int) -> PlanMap:
    library().lsg_plan_map(pairs, values := (c_int64 * len(PlanMap._fields))())
    return PlanMap(*values)
