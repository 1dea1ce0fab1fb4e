"""With no GPU, the workers also take the model's BF16 linear layers: torch's threads would only fight with them."""

from collections.abc import Callable
from typing import Any

import torch
from sglang.srt.layers.logits_processor import LogitsProcessor
from sglang.srt.layers.quantization.unquant import UnquantizedLinearMethod

from lsg_engine.cpu import Workers


def take_over(model: torch.nn.Module, workers: Workers) -> None:
    for module in model.modules():
        method = getattr(module, "quant_method", None)
        if method and type(method) is UnquantizedLinearMethod and _suits(module):
            method.apply = _linear(workers, method.apply)
        elif isinstance(module, LogitsProcessor) and not module.use_fp32_lm_head:
            module._compute_lm_head = _lm_head(workers, module._compute_lm_head)


def _suits(layer: Any) -> bool:
    weight = getattr(layer, "weight", None)
    repacked = getattr(layer, "use_intel_amx_backend", False) or hasattr(layer, "apply_lora")
    return weight is not None and weight.dtype == torch.bfloat16 and weight.is_contiguous() and not repacked


def _linear(workers: Workers, stock: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    def apply(layer: Any, x: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
        if x.dtype != torch.bfloat16 or layer.weight.dtype != x.dtype:
            return stock(layer, x, bias)
        out = workers.linear(x, layer.weight)
        return out if bias is None else out.add_(bias)

    return apply


def _lm_head(workers: Workers, stock: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    def compute(hidden_states: torch.Tensor, lm_head: Any, *more: Any, **named: Any) -> torch.Tensor:
        if not _suits(lm_head):
            return stock(hidden_states, lm_head, *more, **named)
        return workers.linear(hidden_states.bfloat16(), lm_head.weight)

    return compute
