"""What a FusedMoE layer computes, read as SGLang's Triton runner reads it."""

from typing import Any

from lsg_engine.adapter.checkpoints import Unsupported
from lsg_engine.spec import Activation
from lsg_engine.support import SUPPORT

_TAKEN = SUPPORT["checkpoints"]


def activation_of(config: Any) -> Activation:
    """`config` is the layer's MoeRunnerConfig."""
    for option in _TAKEN["refused_options"]:
        if getattr(config, option, None):
            raise Unsupported(f"experts with {option} are not supported")
    if not config.is_gated:
        raise Unsupported(f"experts without a gate ({config.activation}) are not supported")
    match config.activation, config.gemm1_alpha, config.gemm1_clamp_limit, config.swiglu_limit:
        case kind, None, None, None if kind in _TAKEN["activations"]:
            return Activation(kind)
        case "silu", None, None, limit:
            return Activation("clamp_then_silu", limit=limit)
        case "silu", None, limit, _:
            return Activation("silu_then_clamp", limit=limit)
        case "silu", alpha, limit, _ if limit is not None:
            return Activation("swiglu_oai", alpha, limit)
    raise Unsupported(f"experts with the activation {config.activation} and these limits are not supported")
