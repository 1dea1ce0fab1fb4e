"""An SGLang plugin for the race's servers, which load no files: weights that tell experts apart, and a free draft."""

from __future__ import annotations

from itertools import count
from typing import Any

import numpy as np
import torch

_layers = count()


def _draw_dense_weights(model: torch.nn.Module, *args: Any, **kwargs: Any) -> None:
    """SGLang's dummy weights are so small that all tokens are equally likely, whatever the experts compute."""
    for seed, weight in enumerate(each.data for each in model.parameters() if each.numel()):
        if weight.dim() > 1:
            weight.normal_(0, 0.02, generator=torch.Generator(weight.device).manual_seed(seed))
        else:
            weight.fill_(1)


def _draw_experts(_: Any, store: Any) -> None:
    from benchmarks.harness.rig import fill_with_unlike_experts

    fill_with_unlike_experts(store, next(_layers))


class _ChainOfDrafts:
    """Stands in for NGRAM's corpus, and always drafts a full chain. SGLANG_SIMULATE_ACC_LEN then accepts the chain."""

    def __init__(self, draft_token_num: int, **_: Any) -> None:
        self._rows = draft_token_num

    def batch_get(self, req_ids: list[str], batch_tokens: list[list[int]], _: Any) -> tuple[np.ndarray, np.ndarray]:
        tokens = np.repeat([each[-1] for each in batch_tokens], self._rows)
        return tokens, np.tile(np.tri(self._rows, dtype=np.int64).ravel(), len(req_ids))

    def _forget(self, *_: Any) -> None:
        """A chain needs no memory of earlier tokens."""

    batch_put = synchronize = erase_match_state = reset = _forget


def register() -> None:
    from sglang.srt.plugins.hook_registry import HookRegistry, HookType

    dummy_weights = "sglang.srt.model_loader.weight_utils.initialize_dummy_weights"
    HookRegistry.register(dummy_weights, _draw_dense_weights, HookType.REPLACE)
    HookRegistry.register("lsg_engine.adapter.session.Session.add_layer", _draw_experts, HookType.BEFORE)
    HookRegistry.register("sglang.srt.speculative.cpp_ngram.ngram_corpus.NgramCorpus", _ChainOfDrafts, HookType.REPLACE)
