"""An emulated GPU that reports races between its streams. stream_order.cpp explains how.

It watches VRAM. The mailbox and the background fills are ordered by the host, which the sanitizers' test covers.
"""

import ctypes
from ctypes import c_char_p, c_size_t, c_void_p
from functools import cache, partial
from pathlib import Path

import torch
from lsg_engine.build import build_library, load_library
from lsg_engine.gpu.library import Compiler
from torch.overrides import TorchFunctionMode

from tests.support.rig import EmulatedGpu, Rig

_STREAMS_AND_EVENTS = (
    *("link", "arrivals"),
    *("routed", "planned", "copied", "computed[0]", "computed[1]", "gap_planned", "copied_ahead"),
)
"""The fields of Streams, in gpu/native/arguments.h."""


@cache
def _checker():
    return load_library(
        build_library("stream-order", [Path(__file__).with_suffix(".cpp")]),
        order_new_stream=(c_void_p,),
        order_skip_waits=(None, c_void_p, c_void_p),
        order_begin_kernel=(None, c_void_p, c_char_p),
        order_watch=(None, c_char_p, c_void_p, c_size_t),
        order_races=(c_char_p,),
        __tsan_write_range=(None, c_void_p, c_size_t),
    )


def _watch(name, tensor):
    if tensor is not None and tensor.nbytes:
        _checker().order_watch(name.encode(), tensor.data_ptr(), tensor.nbytes)


def _overwrite(stream, tensor):
    _checker().order_begin_kernel(stream, b"the model's next kernel")
    _checker().__tsan_write_range(tensor.data_ptr(), tensor.nbytes)
    _checker().order_end_kernel()


class _CheckedGpu(EmulatedGpu):
    def __init__(self, device, settings):
        _checker().order_new_device()
        self.stream = _checker().order_new_stream()
        super().__init__(device, settings)

    def synchronize(self):
        _checker().order_synchronize()

    def _compiler(self):
        command, flags = super()._compiler()
        # The checker takes the place of the sanitizer's own library, which g++ would link by default.
        libraries = "-nodefaultlibs", f"-Wl,{_checker()._name}", "-lstdc++", "-lm", "-lgcc_s", "-lc"
        return Compiler(command, [*flags, "-fsanitize=thread", "-Wno-tsan", *libraries])


class _NewTensors(TorchFunctionMode):
    """Watches each tensor that a step makes, and keeps it so that no other gets its address."""

    def __init__(self, kept):
        super().__init__()
        self.kept = kept

    def __torch_function__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        if isinstance(result, torch.Tensor):
            self.keep(result)
        return result

    def keep(self, tensor):
        if tensor.data_ptr() not in self.kept:
            self.kept[tensor.data_ptr()] = tensor
            _watch("a tensor of the step", tensor)


class CheckedRig(Rig):
    """Only one may be in use at a time."""

    emulator = _CheckedGpu

    def __init__(self, **options):
        super().__init__("emulated", **options)
        self.gpu, self._kept = self.runtime._gpu, []
        _watch("the device's state", self.gpu.state)
        for buffer in self.gpu._buffers:
            _watch("the stream buffer", buffer)
        for _, slots in self.runtime.pool.layers:
            _watch("a slot", slots.memory)
            _watch("a table of slots", slots.table)
        self.layers = [partial(self._watched_step, layer) for layer in self.layers]

    @property
    def races(self):
        return _checker().order_races().decode().splitlines()

    def skip_waits(self, stream, event):
        """Makes a stream, such as "caller" or "link", ignore an event, as if that wait were missing from the code."""
        handles = ctypes.cast(self.gpu.streams, ctypes.POINTER(c_void_p))
        named = {name: handles[index] for index, name in enumerate(_STREAMS_AND_EVENTS)} | {"caller": self.gpu.stream}
        _checker().order_skip_waits(named[stream], named[event])

    def replay_graphs(self):
        """Gives all later steps side streams of their own, as a CUDA graph has."""
        self.gpu.native.lsg_streams_create(0, streams := c_void_p())
        for layer in self.runtime._gpu_layers:
            layer._device.streams = streams

    def _watched_step(self, layer, *batch):
        """The caller's stream writes the batch before the step, and torch may reuse any of the tensors right after."""
        self._kept.append(tensors := {})
        watcher, batch = _NewTensors(tensors), [each.clone() for each in self.store.spec.checked_batch(*batch)]
        for tensor in batch:
            watcher.keep(tensor)
            _overwrite(self.gpu.stream, tensor)
        with watcher:
            out = layer(*batch)
        for tensor in tensors.values():
            _overwrite(self.gpu.stream, tensor)
        return out
