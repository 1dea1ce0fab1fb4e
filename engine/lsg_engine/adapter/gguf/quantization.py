"""The quantisation `lsg_gguf`, which source.py names in a GGUF model's config.

SGLang's own GGUFConfig is no base for it: model classes change their routing and their layers when they see that one.
"""

import logging
from typing import Any

import torch
from sglang.srt.layers.quantization import QUANTIZATION_METHODS
from sglang.srt.layers.quantization.base_config import QuantizationConfig

NAME = "lsg_gguf"


def offer() -> None:
    """Each process that reads the model's config checks that it knows the quantisation."""
    if NAME not in QUANTIZATION_METHODS:
        QUANTIZATION_METHODS[NAME] = GgufQuantization
        # SGLang calls every quantisation that is not on its own list slow.
        logging.getLogger("sglang.srt.configs.model_config").addFilter(lambda record: record.args != (NAME,))


class GgufQuantization(QuantizationConfig):  # type: ignore[misc]
    @classmethod
    def get_name(cls) -> str:
        return NAME

    @classmethod
    def get_supported_act_dtypes(cls) -> list[torch.dtype]:
        return [torch.bfloat16, torch.float16]

    @classmethod
    def get_min_capability(cls) -> int:
        return 0  # The engine has its own check of the card.

    @staticmethod
    def get_config_filenames() -> list[str]:
        return []

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "GgufQuantization":
        return cls()

    def get_scaled_act_names(self) -> list[str]:
        return []

    def get_quant_method(self, layer: torch.nn.Module, prefix: str) -> Any:
        """A linear layer gets no weight yet. GgufWeights gives it one, when the whole model has been made."""
        # A process that only reads the config should not pay for importing the layers.
        from sglang.srt.layers.linear import LinearBase

        from lsg_engine.adapter.gguf.packed import PackedMethod

        return PackedMethod() if isinstance(layer, LinearBase) else None
