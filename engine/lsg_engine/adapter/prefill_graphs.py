"""Keeps SGLang's prefill CUDA graphs to a few short prompts, unless the user has set their sizes.

A short prompt needs few weights, and without a graph it would wait for Python to launch its kernels. A longer one waits
for weights, which hides the launches. There a graph would only take VRAM from the slots and lengthen the start, and it
cannot copy the next layer's experts ahead.
"""

from typing import Any

from sglang.srt.plugins.hook_registry import HookRegistry, HookType

from lsg_engine.settings import Settings

_DEFAULTS = "sglang.srt.model_executor.cuda_graph_config.default_cuda_graph_config"
_SIZES = "sglang.srt.arg_groups.cuda_graph_hook.generate_prefill_cuda_graph_batch_sizes"
# A prompt is padded to the next size. From 64 tokens on it needs nearly every expert, so there padding costs little.
SIZES = (8, 16, 24, 32, 48, 64, 128, 256)


def register() -> None:
    """Must run in the process that resolves the server's arguments."""
    HookRegistry.register(_DEFAULTS, _for_short_prompts_only, HookType.AFTER)
    HookRegistry.register(_SIZES, _few_sizes, HookType.AFTER)


def _for_short_prompts_only(defaults: Any) -> Any:
    if Settings.from_env().enabled:
        defaults.prefill.max_bs = SIZES[-1]
    return defaults


def _few_sizes(sizes: list[int], max_bs: int) -> list[int]:
    """SGLang would capture 22 graphs up to that length, and each takes VRAM."""
    return list(SIZES) if max_bs == SIZES[-1] and Settings.from_env().enabled else sizes
