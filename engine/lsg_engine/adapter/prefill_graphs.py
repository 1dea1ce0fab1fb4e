"""Keeps SGLang's prefill CUDA graphs to short prompts, unless the user has set their sizes.

A short prompt needs few weights, and without a graph it would wait for Python to launch its kernels. A longer one waits
for weights, which hides the launches. There a graph would only take VRAM from the slots and lengthen the start, and it
cannot copy the next layer's experts ahead.
"""

from typing import Any

from sglang.srt.plugins.hook_registry import HookRegistry, HookType

from lsg_engine.settings import Settings

_DEFAULTS = "sglang.srt.model_executor.cuda_graph_config.default_cuda_graph_config"
MOST_TOKENS = 256


def register() -> None:
    """Must run in the process that resolves the server's arguments."""
    HookRegistry.register(_DEFAULTS, _for_short_prompts_only, HookType.AFTER)


def _for_short_prompts_only(defaults: Any) -> Any:
    if Settings.from_env().enabled:
        defaults.prefill.max_bs = MOST_TOKENS
    return defaults
