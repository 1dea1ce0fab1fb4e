"""Lets stock SGLang start with `--device cpu` without its CPU build of sgl_kernel."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from sglang.srt.plugins.hook_registry import HookType

from lsg_engine.adapter.seams import Hook, attach

_MAKE_GROUP = "sglang.srt.distributed.parallel_state.GroupCoordinator.__init__"
_CHECK_FORMAT = "sglang.srt.configs.model_config.ModelConfig._verify_quantization"
_ROTARY = "sglang.srt.layers.rotary_embedding.base"
_DISPATCHER = "sglang.srt.layers.moe.token_dispatcher.standard"


def install() -> None:
    attach(
        "run on a CPU",
        Hook(_MAKE_GROUP, _on_gloo, HookType.AROUND),
        uses=[f"{_MAKE_GROUP}(use_pynccl, use_custom_allreduce)", f"{_ROTARY}._is_cpu", f"{_DISPATCHER}.get_device"],
    )
    # Otherwise the rotary embedding imports vllm for a kernel that it never calls on a CPU.
    vars(sys.modules[_ROTARY])["_is_cpu"] = True
    # Otherwise --ep-size looks for a GPU, to hold its table of this rank's experts.
    vars(sys.modules[_DISPATCHER])["get_device"] = lambda: "cpu"


def register_formats() -> None:
    """Each process that reads the model's config checks its quantisation."""
    hook = Hook(_CHECK_FORMAT, offer_formats, HookType.BEFORE)
    attach("load GGUF, and AWQ, GPTQ and MXFP4 on a CPU", hook, essential=False)


def offer_formats(*_: Any) -> None:
    """Offers GGUF, and AWQ, GPTQ and MXFP4, which SGLang lists only where it has kernels. The engine has its own."""
    from lsg_engine.adapter.gguf.quantization import offer

    offer()
    if torch.cuda.is_available():
        return
    from sglang.srt.layers import quantization
    from sglang.srt.layers.linear import LinearBase
    from sglang.srt.layers.quantization.unquant import UnquantizedLinearMethod
    from sglang.srt.layers.quantization.utils import get_dynamic_override

    class GptqWithExclusions(quantization.CPUGPTQConfig):  # type: ignore[misc]
        """SGLang's config for a CPU overlooks the layers that the checkpoint has left unquantised."""

        def get_quant_method(self, layer: Any, prefix: str) -> Any:
            if isinstance(layer, LinearBase) and get_dynamic_override(self, prefix) is False:
                return UnquantizedLinearMethod()
            return super().get_quant_method(layer, prefix)

    quantization.QUANTIZATION_METHODS.setdefault("mxfp4", quantization.Mxfp4Config)
    quantization.QUANTIZATION_METHODS["awq"] = quantization.AWQCPUConfig  # The usual AWQ config refuses BF16.
    quantization.QUANTIZATION_METHODS.setdefault("gptq", GptqWithExclusions)


def _on_gloo(make_group: Callable[..., None], *args: Any, **kwargs: Any) -> None:
    """A CUDA build of torch brings NCCL, which SGLang would then set up for ranks that have no GPU."""
    make_group(*args, **kwargs | {"use_pynccl": False, "use_custom_allreduce": False})
