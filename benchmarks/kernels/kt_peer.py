"""KTransformers' kt-kernel 0.7.2 on the same experts, for cpu.py. Install it with --no-deps."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import torch
from lsg_engine.store import HostStore

from benchmarks.harness.rig import Bind

# kt-kernel's AVX2 class for each format, with its bits and group size. kt-kernel has no class for FP16.
_KERNELS = {
    "bf16": ("AVX2BF16_MOE", 0, 0),
    "fp8": ("AVX2FP8_MOE", 8, 128),
    "mxfp4": ("AVX2MXFP4_MOE", 4, 32),
    "nvfp4": ("AVX2MXFP4_MOE", 4, 16),
    "int4": ("AVX2RawInt4_MOE", 4, 32),
}
_MOST_TOKENS = 256


@cache
def _engine(threads: int) -> tuple[Any, Any]:
    extension = import_module("kt_kernel").kt_kernel_ext
    config = extension.WorkerPoolConfig()
    config.subpool_count, config.subpool_numa_map, config.subpool_thread_count = 1, [0], [threads]
    own = os.sched_getaffinity(0)
    os.sched_setaffinity(0, range(os.cpu_count() or 1))  # Or kt-kernel's threads would inherit the caller's one CPU.
    try:
        return extension, extension.CPUInfer(config)
    finally:
        os.sched_setaffinity(0, own)


def bind_kt(store: HostStore, top_k: int, threads: int) -> Bind | None:
    spec, format = store.spec, store.spec.formats.up
    if format.name not in _KERNELS:
        return None
    extension, pool = _engine(threads)
    kernel, bits, group = _KERNELS[format.name]
    on_gpu = torch.zeros(store.experts, dtype=torch.bool)
    config = extension.moe.MOEConfig(store.experts, top_k, spec.hidden, spec.intermediate, on_gpu.data_ptr())
    config.pool, config.max_len = pool.backend_, _MOST_TOKENS
    if bits:
        config.quant_config.bits, config.quant_config.group_size, config.quant_config.zero_point = bits, group, False
    experts = [store.layout.stripes[0].view(record) for record in store.stripes[0]]
    held: list[Any] = [on_gpu]
    for name in ("gate", "up", "down"):
        matrices = [getattr(expert, name) for expert in experts]
        scales = [None] * len(matrices)
        if bits:
            values = (format.scale_values(each.scales) * (each.global_scale or 1) for each in matrices)
            scales = [each.to(torch.float32 if bits == 8 else torch.bfloat16).contiguous() for each in values]
        held.append(scales)
        setattr(config, f"{name}_projs", [[each.codes.data_ptr() for each in matrices]])
        setattr(config, f"{name}_scales", [[0 if each is None else each.data_ptr() for each in scales]])
    moe, identity = getattr(extension.moe, kernel)(config), torch.arange(store.experts)
    pool.submit(moe.load_weights_task(identity.data_ptr()))
    pool.sync()

    def bind(x: torch.Tensor, ids: torch.Tensor, weights: torch.Tensor) -> tuple[Callable[[], object], torch.Tensor]:
        count, wide, out = torch.tensor([len(x)], dtype=torch.int32), ids.long(), torch.zeros_like(x)
        arguments = count.data_ptr(), top_k, wide.data_ptr(), weights.data_ptr(), x.data_ptr(), out.data_ptr(), False

        # Called directly: kt-kernel's queue has a spinning thread, which would take a core from the workers.
        def call(_alive: Any = (held, count, wide)) -> None:
            moe.forward(*arguments)

        return call, out

    return bind
