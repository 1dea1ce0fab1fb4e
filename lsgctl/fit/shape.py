"""A model's dimensions, from the keys of its config.json."""

import json
import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from lsgctl.recipe import Recipe

# Bytes for one weight of an expert, including its share of the scales. MXFP4 has a 1-byte scale for 32 weights, NVFP4
# one for 16, and INT4 a 2-byte scale for 32.
BYTES_PER_WEIGHT = {"bf16": 2.0, "fp8": 1.0, "mxfp4": 17 / 32, "nvfp4": 9 / 16, "int4": 9 / 16}
# For each field of Shape, the names that model families give it in config.json.
_KEYS = {
    "layers": ("num_hidden_layers", "n_layers", "num_layers"),
    "hidden": ("hidden_size",),
    "heads": ("num_attention_heads",),
    "kv_heads": ("num_key_value_heads",),
    "experts": ("n_routed_experts", "num_experts", "num_local_experts"),
    "top_k": ("num_experts_per_tok", "experts_per_token", "moe_topk"),
    "expert_intermediate": ("moe_intermediate_size", "intermediate_size"),
    "intermediate": ("intermediate_size",),
    "max_context": ("max_position_embeddings",),
}


class Shape(NamedTuple):
    """A model's dimensions. One that the config lacks is None."""

    config: Mapping[str, Any]
    layers: int | None
    hidden: int | None
    heads: int | None
    kv_heads: int | None
    experts: int | None
    top_k: int | None
    expert_intermediate: int | None
    intermediate: int | None
    max_context: int | None

    def whole(self, key: str) -> int | None:
        """The config's value for `key` if it is a positive whole number, and otherwise None."""
        return _positive(self.config.get(key))

    @property
    def quantization(self) -> Mapping[str, Any]:
        """The config's `quantization_config`, which is empty for an unquantised model."""
        found = self.config.get("quantization_config")
        return found if isinstance(found, Mapping) else {}

    @property
    def moe_layers(self) -> range:
        """The numbers of the layers that have experts. Some models begin with a few dense layers."""
        return range(min(self.whole("first_k_dense_replace") or 0, self.layers or 0), self.layers or 0)

    @property
    def expert_weights(self) -> int | None:
        """The number of weights in one expert: its gate, up and down matrices."""
        return (
            3 * self.hidden * self.expert_intermediate
            if self.experts and self.hidden and self.expert_intermediate
            else None
        )

    def expert_format(self, flag: str | None = None) -> str | None:
        """The checkpoint's format for its experts, as a key of BYTES_PER_WEIGHT. `flag` is --quantization's value."""
        if self.config.get("expert_dtype") == "fp4":
            return "mxfp4"
        said = json.dumps([self.quantization, flag], default=str).lower()
        if not self.quantization and not flag:
            return "bf16" if self.config else None
        signs = {
            "mxfp4": ("mxfp4",),
            "nvfp4": ("nvfp4", "modelopt_fp4"),
            "int4": ("awq", '"bits": 4', '"num_bits": 4'),
            "fp8": ("fp8", "float-quantized"),
        }
        return next((name for name, words in signs.items() if any(word in said for word in words)), None)

    def kv_bytes_per_token(self, ranks: int, bytes_per_value: float) -> float | None:
        """The KV cache that one token takes on one of `ranks` ranks.

        It is known for plain and latent attention, and None for sliding windows, compressed caches and linear
        attention.
        """
        special = ("compress_ratios", "layer_types", "linear_attn_config", "full_attention_interval", "sliding_window")
        if not self.layers or any(self.config.get(key) for key in special):
            return None
        if latent := self.whole("kv_lora_rank"):
            return self.layers * (latent + (self.whole("qk_rope_head_dim") or 0)) * bytes_per_value
        if not (self.kv_heads and self.heads and self.hidden and self.whole("vocab_size")):
            return None
        head = self.whole("head_dim") or self.hidden // self.heads
        return 2 * self.layers * max(1, self.kv_heads // ranks) * head * bytes_per_value


def shape_of(recipe: Recipe) -> Shape:
    """The model's dimensions.

    They come from the config.json of a local checkpoint, then from the recipe's `model.config`, then from
    --json-model-override-args. The later source wins.
    """
    config = {**_local_config(recipe.model.path), **recipe.model.config}
    if isinstance(text := config.get("text_config"), Mapping):
        config = {**text, **config}
    if overrides := recipe.settings.get("args.json-model-override-args"):
        config |= _json_object(overrides.text)
    sizes = (next(filter(None, (_positive(config.get(key)) for key in keys)), None) for keys in _KEYS.values())
    return Shape(config, *sizes)


@lru_cache(maxsize=256)
def _local_config(folder: str) -> dict[str, Any]:
    path = os.path.join(folder, "config.json")
    try:
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return _json_object(file.read(2**22))
    except (OSError, ValueError):
        pass
    return {}


def _json_object(text: str | bytes) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _positive(value: Any) -> int | None:
    try:
        return int(value) if 0 < int(value) < 2**31 else None
    except (TypeError, ValueError, OverflowError):
        return None
