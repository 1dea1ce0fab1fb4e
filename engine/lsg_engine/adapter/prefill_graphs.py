"""Turns SGLang's prefill CUDA graphs off, unless the user asked for them.

They work with the engine, but gain nothing: a prompt waits for weights, and that hides the launches which a graph would
save. They also take VRAM from the slots, lengthen the start, and cannot copy the next layer's experts ahead.
"""

from typing import Any

from sglang.srt.plugins.hook_registry import HookRegistry, HookType

from lsg_engine.settings import Settings

_DEFAULTS = "sglang.srt.model_executor.cuda_graph_config.default_cuda_graph_config"


def register() -> None:
    """Must run in the process that resolves the server's arguments."""
    HookRegistry.register(_DEFAULTS, _without_prefill_graphs, HookType.AFTER)


def _without_prefill_graphs(defaults: Any) -> Any:
    if Settings.from_env().enabled:
        defaults.prefill.backend = "disabled"
    return defaults
