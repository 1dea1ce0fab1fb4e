"""Lets stock SGLang start with `--device cpu` without its CPU build of sgl_kernel."""

from collections.abc import Callable
from typing import Any

from sglang.srt.layers.rotary_embedding import base
from sglang.srt.plugins.hook_registry import HookRegistry, HookType


def install() -> None:
    # Otherwise the rotary embedding imports vllm for a kernel that it never calls on a CPU.
    base._is_cpu = True
    HookRegistry.register("sglang.srt.distributed.parallel_state.GroupCoordinator.__init__", _on_gloo, HookType.AROUND)


def _on_gloo(make_group: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """A CUDA build of torch brings NCCL, which SGLang would then set up for ranks that have no GPU."""
    make_group(*args, **kwargs | {"use_pynccl": False, "use_custom_allreduce": False})
