"""A model's dimensions, from the keys of its config.json."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from lsgctl.checkpoint import quantization
from lsgctl.checkpoint.config import flat
from lsgctl.checkpoint.facts import mapping
from lsgctl.checkpoint.gguf_facts import GgufFacts, gguf_facts
from lsgctl.files import parse_json
from lsgctl.fit import layer_kinds
from lsgctl.fit.layer_kinds import positive
from lsgctl.fit.model_facts import model_facts
from lsgctl.recipe import Recipe

_MOST_LAYERS = 10_000  # A larger number is a mistake, and lists of that many layers would take long to make.
_MOST_EXPERTS = 2**20
_LARGEST_DIMENSION = 2**31 - 1
_OTHER_DIMENSION = re.compile(r"(?:hidden|intermediate|vocab|latent)_size$|_(?:dim|rank|heads|experts|layers)$")
# For each field of Shape, the names that model families give it in config.json.
_KEYS = {
    "layers": ("num_hidden_layers", "n_layers", "num_layers"),
    "hidden": ("hidden_size",),
    "heads": ("num_attention_heads",),
    "kv_heads": ("num_key_value_heads", "num_attention_groups"),
    "experts": ("n_routed_experts", "num_experts", "num_local_experts", "moe_num_experts"),
    "top_k": (
        "num_experts_per_tok",
        "num_experts_per_token",
        "experts_per_token",
        "top_k_experts",
        "moe_topk",
        "moe_top_k",
        "moe_k",
    ),
    "expert_intermediate": ("moe_intermediate_size", "intermediate_size"),
    "intermediate": ("intermediate_size",),
    "max_context": ("max_position_embeddings",),
}


class Shape(NamedTuple):
    """A model's dimensions. A dimension that the config lacks is None."""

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
        return positive(self.config.get(key))

    @property
    def quantization(self) -> Mapping[str, Any]:
        """The config's `quantization_config`, which is empty for an unquantised model."""
        return mapping(self.config.get("quantization_config"))

    @property
    def gguf(self) -> GgufFacts | None:
        """What is known of the model's tensors, if it is a GGUF."""
        return gguf_facts(self.config)

    @property
    def moe_layers(self) -> Sequence[int]:
        """The numbers of the layers that have experts. Some models begin with dense layers, or alternate."""
        return layer_kinds.moe_layers(self.config, self.layers or 0)

    @property
    def activation(self) -> str | None:
        """The config's name for the feed-forward layers' activation."""
        names = (self.config.get(key) for key in ("mlp_hidden_act", "hidden_act", "hidden_activation"))
        return next((name for name in names if isinstance(name, str)), None)

    @property
    def matrices(self) -> int:
        """The matrices of an expert or a feed-forward layer: gate, up and down. Squared ReLU has no gate."""
        return 2 if self.activation == "relu2" else 3

    @property
    def expert_hidden(self) -> int | None:
        """The width of an expert's input. Some models project the hidden state down for their experts."""
        return self.whole("routed_expert_hidden_size") or self.whole("moe_latent_size") or self.hidden

    @property
    def expert_weights(self) -> int | None:
        """The number of weights in one expert."""
        if not (self.experts and self.expert_hidden and self.expert_intermediate):
            return None
        return self.matrices * self.expert_hidden * self.expert_intermediate

    def expert_format(self, flag: str | None = None) -> str | None:
        """The checkpoint's format for its experts, such as `fp8` or `nvfp4`. `flag` is --quantization's value."""
        return quantization.expert_format(self.config, flag)


def shape_of(recipe: Recipe) -> Shape:
    """The model's dimensions.

    They come from a bundled layer with the same path, then from the checkpoint's config.json if it is on this host,
    then from the recipe's `model.config`, then from --json-model-override-args. The later source wins.
    """
    overrides = recipe.settings.get("args.json-model-override-args")
    return shape_from(model_facts(recipe).facts["config"], json_object(overrides.text) if overrides else {})


def shape_from(config: Mapping[str, Any], overrides: Mapping[str, Any] = {}) -> Shape:
    """The dimensions of a config. Those of a multimodal model are its language model's."""
    config = {**flat(config), **overrides}
    sizes = (next(filter(None, (positive(config.get(key)) for key in keys)), None) for keys in _KEYS.values())
    shape = Shape(config, *sizes)
    return shape._replace(layers=None) if (shape.layers or 0) > _MOST_LAYERS else shape


def impossible_dimension(shape: Shape) -> str | None:
    """A sentence on a dimension that no model can have. Sizing would ignore the value, and wrongly find room."""
    limits = dict.fromkeys(_KEYS["layers"], _MOST_LAYERS) | dict.fromkeys(_KEYS["experts"], _MOST_EXPERTS)
    for key, value in shape.config.items():
        if not (key in limits or key in _KEYS["top_k"] or _OTHER_DIMENSION.search(str(key))):
            continue
        if isinstance(value, str) and value.isdecimal():
            value = float(value)
        most = limits.get(key, _LARGEST_DIMENSION)
        # Some configs switch a feature off with -1.
        if isinstance(value, int | float) and not -1 <= value <= most:
            return f"the model's config has {key}: {str(value)[:30]}, and the limit is 0 to {most:,}"
    return None


def json_object(text: str) -> dict[str, Any]:
    """The JSON object in a setting's text. It is empty if the text is anything else, which lint reports."""
    try:
        value = parse_json(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
