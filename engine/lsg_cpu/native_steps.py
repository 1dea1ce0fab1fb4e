"""Turns a recording's steps into few native calls. Between kernels Python is slow, since weights fill the caches."""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

import torch

from lsg_cpu.library import ARITHMETIC_TYPES, MOST_ARGUMENTS, Arithmetic, library

Step = Callable[[], Any]
_TYPES = {getattr(torch, name): number for number, name in enumerate(ARITHMETIC_TYPES)}


def arithmetic_step(isa: str, name: str, operands: tuple[Any, ...], result: Any) -> Step | None:
    """A kernel call that repeats torch's `copy`, `add` of two tensors or `mul` by a number, if the tensors allow it."""
    match name, operands:
        case "copy", (x,):
            inputs, factor = [x], 1.0
        case "add", (x, torch.Tensor() as y):
            inputs, factor = [x, y], 1.0
        case "mul", (x, float() as factor):
            inputs = [x]
        case _:
            return None
    are_plain = all(
        isinstance(each, torch.Tensor) and each.dtype in _TYPES and each.shape == result.shape and each.is_contiguous()
        for each in (result, *inputs)
    )
    if not are_plain or inputs[-1].dtype != x.dtype:
        return None
    arithmetic = Arithmetic(x.numel(), _TYPES[x.dtype], _TYPES[result.dtype], factor)
    addend = inputs[1].data_ptr() if name == "add" else None
    return partial(library(isa).lsg_arithmetic, arithmetic, x.data_ptr(), addend, result.data_ptr())


def joined(isa: str, steps: Iterable[Step]) -> Iterator[Step]:
    """Each run of kernel calls becomes one call. Keep `steps`, since the new calls point into their arguments."""
    for are_native, run in groupby(steps, key=lambda step: _words(step) is not None):
        if not are_native:
            yield from run
            continue
        calls = list(run)
        words = [word for call in calls for word in _words(call) or ()]
        yield partial(library(isa).lsg_call_each, (ctypes.c_int64 * len(words))(*words), len(calls))


def _words(step: Step) -> list[int] | None:
    """The step as the native `Call`, if it calls a kernel with only integers and pointers."""
    if not isinstance(step, partial) or not hasattr(step.func, "argtypes") or len(step.args) > MOST_ARGUMENTS:
        return None
    kernel: Any = step.func
    words = [_word(kind, value) for kind, value in zip(kernel.argtypes, step.args, strict=True)]
    if len(known := [word for word in words if word is not None]) < len(words):
        return None
    return [ctypes.cast(kernel, ctypes.c_void_p).value or 0, *known, *[0] * (MOST_ARGUMENTS - len(known))]


def _word(kind: Any, value: Any) -> int | None:
    if kind in (ctypes.c_int, ctypes.c_int64, ctypes.c_void_p):
        return int(value or 0) if isinstance(value, int | None) else None
    return ctypes.addressof(value) if type(value) is kind._type_ else None  # a struct, passed by its address
