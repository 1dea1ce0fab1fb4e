"""Cuts a config.json down to what lint and fit read, so that a recipe can carry it."""

from collections.abc import Mapping
from functools import reduce
from typing import Any

from lsgctl.checkpoint.conventions import conventions
from lsgctl.checkpoint.facts import mapping
from lsgctl.checkpoint.gguf_facts import gguf_facts
from lsgctl.checkpoint.module_names import layers_named
from lsgctl.checkpoint.quantization import expert_format
from lsgctl.fit.formulas import Formulas
from lsgctl.fit.kv_cache import cache_of
from lsgctl.fit.layer_kinds import items
from lsgctl.fit.shape import shape_from
from lsgctl.fit.weights import draft_expert_share, outer_weights, weights_of
from lsgctl.fit.working_memory import activation_bytes

# What the checks of schema/constraints/ and the estimate of working memory read, beyond the figures in `_meaning`.
_ALWAYS = (
    *("architectures", "model_type", "head_dim", "kv_lora_rank", "index_topk", "linear_num_key_heads"),
    *("engram_max_ngram_size", "engram_n_heads", "sliding_window"),
    *("qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim", "vocab_size", "quantization_config", "config_format"),
)
_QUANTIZATION = (
    *("quant_method", "quant_algo", "moe_quant_algo", "expert_dtype", "format", "bits", "group_size", "zero_point"),
    *("weight_block_size", "kv_cache_quant_algo", "kv_cache_scheme", "lm_head", "desc_act", "static_groups", "sym"),
)
_VISION = ("hidden_size", "intermediate_size", "layers", "depth", "width")  # The endings of the keys to keep.
_GROUP = ("type", "num_bits", "strategy", "group_size", "symmetric", "actorder")


def short_config(whole: Mapping[str, Any]) -> dict[str, Any]:
    """Leaves out each key that changes none of the model's figures. The recipe has to state the sizes."""
    nested = conventions()["nested_configs"]
    config = {key: value for key, value in shape_from(whole).config.items() if key not in nested and value is not None}
    if gguf := gguf_facts(config):
        config |= gguf._replace(expert_bytes=()).as_config()  # A long list, which the file gives wherever it is.
    elif said := mapping(config.get("quantization_config")):
        config["quantization_config"] = _short_quantization(said)
    if vision := mapping(config.get("vision_config")):
        config["vision_config"] = {key: vision[key] for key in vision if key.endswith(_VISION)} or vision
    wanted = _meaning(config)

    def without(kept: dict[str, Any], key: str) -> dict[str, Any]:
        rest = {name: value for name, value in kept.items() if name != key}
        return rest if key not in _ALWAYS and _meaning(rest) == wanted else kept

    # Long values are dropped first, so that of a list and a number that say the same, the number stays.
    short = reduce(without, sorted(config, key=lambda key: -len(str(config[key]))), config)
    return {key: short[key] for key in sorted(short, key=lambda key: (key not in _ALWAYS[:2], key))}


def _meaning(config: Mapping[str, Any]) -> object:
    shape = shape_from(config)
    draft_layers = Formulas(shape)["draft_layers"]
    return (
        shape[1:],
        list(shape.moe_layers),
        shape.activation,
        shape.expert_format(),
        cache_of(shape, 1, 2),
        weights_of(shape, {}),
        outer_weights(shape),
        draft_layers and (draft_layers, draft_expert_share(shape)),
        activation_bytes(shape, 1, 1),
        bool(config.get("vision_config")),
    )


def _short_quantization(said: Mapping[str, Any]) -> dict[str, Any]:
    """A `quantization_config` without its lists of modules, which run to hundreds of names."""
    short = {key: said[key] for key in _QUANTIZATION if said.get(key) is not None}
    if listed := mapping(said.get("quantized_layers")):
        # The sizes that a recipe states do not tell the output head's.
        of_head = {name: own for name, own in listed.items() if layers_named(str(name), "head")}
        of_experts = (
            mapping(own).get("quant_algo") for name, own in listed.items() if layers_named(str(name), "experts")
        )
        more = {"quantized_layers": of_head, "moe_quant_algo": next(of_experts, None)}
        short |= {key: value for key, value in more.items() if value}
    elif "quant_algo" not in short and (groups := mapping(said.get("config_groups"))):
        short["config_groups"] = {name: _short_group(mapping(group)) for name, group in groups.items()}
    if expert_format({"quantization_config": short}) != expert_format({"quantization_config": said}):
        return dict(said)  # A key that was left out tells the format.
    return short


def _short_group(group: Mapping[str, Any]) -> dict[str, Any]:
    weights, targets = mapping(group.get("weights")), items(group, "targets")
    short: dict[str, Any] = {"weights": {key: weights[key] for key in _GROUP if weights.get(key) is not None}}
    of_head = [name for name in targets if layers_named(str(name), "head")]
    return short | {"targets": of_head} if of_head else short
