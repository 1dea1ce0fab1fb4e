"""What a FusedMoE layer computes, read as SGLang's Triton runner reads it."""

from typing import Any

from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.spec import Activation

_REFUSED_OPTIONS = ("apply_router_weight_on_input", "no_combine", "no_combine_rows", "gemm1_beta")


def activation_of(config: Any) -> Activation:
    """`config` is the layer's MoeRunnerConfig."""
    for option in _REFUSED_OPTIONS:
        if getattr(config, option, None):
            raise Unsupported(f"experts with {option} are not supported")
    if not config.is_gated:
        raise Unsupported(f"experts without a gate ({config.activation}) are not supported")
    match config.activation, config.gemm1_alpha, config.gemm1_clamp_limit, config.swiglu_limit:
        case "silu" | "gelu" | "gelu_tanh" as kind, None, None, None:
            return Activation(kind)
        case "silu", None, None, limit:
            return Activation("clamp_then_silu", limit=limit)
        case "silu", None, limit, _:
            return Activation("silu_then_clamp", limit=limit)
        case "silu", alpha, limit, _ if limit is not None:
            return Activation("swiglu_oai", alpha, limit)
    raise Unsupported(f"experts with the activation {config.activation} and these limits are not supported")
