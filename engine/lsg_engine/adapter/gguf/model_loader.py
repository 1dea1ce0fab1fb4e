"""The loader that SGLang gets for a GGUF model. SGLang's own loader makes the model, and finishes its layers."""

from collections.abc import Callable
from typing import Any

import torch
from sglang.srt.model_loader.loader import DefaultModelLoader

from lsg_engine.adapter.gguf.quantization import NAME


def choose(stock: Callable[..., Any], load_config: Any, model_config: Any = None) -> Any:
    """Dummy weights need nothing of ours, since the room that GgufWeights makes is zeroed."""
    is_read = model_config and model_config.quantization == NAME and load_config.load_format != "dummy"
    return GgufLoader(load_config) if is_read else stock(load_config, model_config)


class GgufLoader(DefaultModelLoader):  # type: ignore[misc]
    def _get_all_weights(self, model_config: Any, model: Any) -> Any:
        return model.gguf_weights

    def load_weights_and_postprocess(self, model: Any, weights: Any, target_device: torch.device) -> None:
        weights.read()
        self.postprocess_weights(model, target_device)
