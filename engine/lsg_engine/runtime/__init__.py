"""A rank's engine: its layers, and what each batch is allowed. It knows tensors and nothing of SGLang."""

import torch

from lsg_engine.cpu import Workers
from lsg_engine.gpu.device import Gpu
from lsg_engine.pool import Pool
from lsg_engine.pool.pool import Policy
from lsg_engine.runtime.base import Forward, Linear, Runtime
from lsg_engine.runtime.pooled import HostPoolRuntime
from lsg_engine.runtime.with_gpu import GpuRuntime
from lsg_engine.settings import AUTO_SLOTS, Settings

__all__ = ["Forward", "Linear", "Runtime", "make_runtime"]


def make_runtime(
    settings: Settings, workers: Workers, device: torch.device, policy: Policy | None = None, gpu: Gpu | None = None
) -> Runtime:
    """`gpu` replaces the Gpu that would be made for a CUDA `device`, as the tests' emulator does."""
    if gpu or device.type == "cuda":
        return GpuRuntime(settings, workers, device, gpu or Gpu(device, settings), policy)
    if device.type != "cpu":
        raise ValueError(f"the engine runs on cuda or cpu, not on {device.type}")
    if settings.pool_slots > 0:
        return HostPoolRuntime(settings, workers, device, Pool(settings, policy=policy))
    runtime = Runtime(settings, workers, device)
    if settings.pool_slots == AUTO_SLOTS:
        runtime.set_slots(0)
    return runtime
