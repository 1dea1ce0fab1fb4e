"""Lets stock SGLang start with `--device cpu` without its CPU build of sgl_kernel."""

import sys
from collections.abc import Callable
from typing import Any

from sglang.srt.plugins.hook_registry import HookType

from lsg_engine.adapter.seams import Hook, attach

_MAKE_GROUP = "sglang.srt.distributed.parallel_state.GroupCoordinator.__init__"
_ROTARY = "sglang.srt.layers.rotary_embedding.base"


def install() -> None:
    attach(
        "run on a CPU",
        Hook(_MAKE_GROUP, _on_gloo, HookType.AROUND),
        uses=[f"{_MAKE_GROUP}(use_pynccl, use_custom_allreduce)", f"{_ROTARY}._is_cpu"],
    )
    # Otherwise the rotary embedding imports vllm for a kernel that it never calls on a CPU.
    vars(sys.modules[_ROTARY])["_is_cpu"] = True
    offer_formats()


def offer_formats() -> None:
    """SGLang lists these only where it has kernels for them. The experts need none of those."""
    from sglang.srt.layers import quantization

    quantization.QUANTIZATION_METHODS.setdefault("mxfp4", quantization.Mxfp4Config)
    quantization.QUANTIZATION_METHODS["awq"] = quantization.AWQCPUConfig  # Unlike the usual one, it takes BF16.
    quantization.QUANTIZATION_METHODS.setdefault("gptq", quantization.CPUGPTQConfig)


def _on_gloo(make_group: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """A CUDA build of torch brings NCCL, which SGLang would then set up for ranks that have no GPU."""
    make_group(*args, **kwargs | {"use_pynccl": False, "use_custom_allreduce": False})
