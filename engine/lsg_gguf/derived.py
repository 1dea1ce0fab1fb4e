"""The keys of a config that take more than renaming. Each rule gets the config so far, and returns what it adds."""

import struct
from collections.abc import Callable
from typing import Any

from lsg_gguf.errors import Unsupported, quoted
from lsg_gguf.keys import Keys
from lsg_gguf.local import read_bytes
from lsg_gguf.tables import table

Config = dict[str, Any]
_FULL, _SLIDING, _LINEAR = "full_attention", "sliding_attention", "linear_attention"
_GEMMA_ROTARY_SHARE = 0.25


def head_size(keys: Keys, config: Config) -> Config:
    stated = keys.has("attention.key_length")
    return {"head_dim": keys.count("attention.key_length") if stated else _even_split(config)}


def _even_split(config: Config) -> int:
    return max(1, int(config["hidden_size"] // config["num_attention_heads"]))


def rope(keys: Keys, _: Config) -> Config:
    return {"rope_theta": keys.number("rope.freq_base"), "rope_scaling": _rope_scaling(keys)}


def _rope_scaling(keys: Keys) -> Config | None:
    if (kind := keys.get("rope.scaling.type")) in (None, "none"):
        return None
    if kind not in ("linear", "yarn"):
        raise Unsupported(f"{keys.model.name} scales its positions by {quoted(kind)}, which is not served")
    scaling: Config = {"rope_type": kind, "factor": keys.number("rope.scaling.factor")}
    if kind == "linear":
        return scaling
    scaling["original_max_position_embeddings"] = keys.count("rope.scaling.original_context_length", "context_length")
    optional = {name: f"rope.scaling.{key}" for name, key in table("families")["yarn"].items()}
    scaling |= {name: keys.number(key) for name, key in optional.items() if keys.has(key)}
    if keys.has("rope.scaling.yarn_truncate"):
        scaling["truncate"] = keys.flag("rope.scaling.yarn_truncate")
    if keys.has("rope.scaling.yarn_log_multiplier"):  # The converter stores a tenth.
        scale = round(10 * keys.number("rope.scaling.yarn_log_multiplier"), 6)
        scaling |= {"mscale": scale, "mscale_all_dim": scale}
    return scaling


def rotary_share(keys: Keys, config: Config) -> Config:
    return {"partial_rotary_factor": keys.count("rope.dimension_count") / config["head_dim"]}


def rope_sections(keys: Keys, config: Config) -> Config:
    own = {key: config[key] for key in ("rope_theta", "partial_rotary_factor")}
    sections = {"mrope_section": keys.items("rope.dimension_sections", int, 3)[:3], "mrope_interleaved": True}
    return {"rope_parameters": (config.pop("rope_scaling") or {"rope_type": "default"}) | own | sections}


def linear_attention(keys: Keys, config: Config) -> Config:
    """SGLang places full attention at an interval, whatever the config lists."""
    layers, interval = config["num_hidden_layers"], keys.count("full_attention_interval")
    stated = None
    if keys.has("attention.recurrent_layers"):
        stated = keys.items("attention.recurrent_layers", bool)[:layers]
        interval = [*stated, False].index(False) + 1
    is_linear = [(layer + 1) % interval != 0 for layer in range(layers)]
    if stated not in (None, is_linear):
        raise Unsupported(f"{keys.model.name} has full attention at uneven intervals, which SGLang does not serve")
    return {
        "full_attention_interval": interval,
        "layer_types": [_LINEAR if each else _FULL for each in is_linear],
        "linear_value_head_dim": keys.count("ssm.inner_size") // config["linear_num_value_heads"],
    }


def latent_attention(keys: Keys, config: Config) -> Config:
    whole = keys.count("attention.key_length_mla", "attention.key_length")
    rank = keys.has("attention.q_lora_rank") and keys.count("attention.q_lora_rank")
    return {"qk_nope_head_dim": whole - config["qk_rope_head_dim"], "q_lora_rank": rank or None}


def scoring(keys: Keys, _: Config) -> Config:
    if not keys.has("expert_gating_func"):
        return {"scoring_func": "sigmoid"}
    if not (name := table("families")["scoring"].get(keys.count("expert_gating_func"))):
        raise keys.wrong("expert_gating_func")
    return {"scoring_func": name}


def alternating_windows(_: Keys, config: Config) -> Config:
    return {"layer_types": [_FULL if layer % 2 else _SLIDING for layer in range(config["num_hidden_layers"])]}


def gemma_attention(keys: Keys, config: Config) -> Config:
    """Full and sliding layers differ in their heads and their positions."""
    layers = config["num_hidden_layers"]
    slides = keys.items("attention.sliding_window_pattern", bool, layers)[:layers]
    if isinstance(keys.get("attention.head_count_kv"), list):
        heads = dict(zip(slides, keys.items("attention.head_count_kv", int, layers), strict=False))
    else:
        heads = {False: keys.count("attention.head_count_kv")}
    if slides[-1]:
        raise keys.wrong("attention.sliding_window_pattern")
    full = {"rope_theta": keys.number("rope.freq_base"), "partial_rotary_factor": _gemma_rotary_share(keys)}
    values = (f"blk.{slides.index(False)}.attn_{part}.weight" for part in ("v", "qkv"))
    cap = "final_logit_softcapping"
    return {
        "layer_types": [_SLIDING if each else _FULL for each in slides],
        "num_key_value_heads": heads.get(True, heads[False]),
        "num_global_key_value_heads": heads[False],
        "attention_k_eq_v": not any(name in keys.model.tensors for name in values),
        "rope_parameters": {
            _FULL: {"rope_type": "proportional"} | full,
            _SLIDING: {"rope_type": "default", "rope_theta": keys.number("rope.freq_base_swa")},
        },
        cap: keys.number(cap) if keys.has(cap) else None,
    }


def _gemma_rotary_share(keys: Keys) -> float:
    """Only a tensor says it: a pair of channels turns if its divisor is 1. No size depends on it."""
    tensor = keys.model.tensors.get("rope_freqs.weight")
    if keys.model.commit or not tensor or tensor.type.name != "F32":
        return _GEMMA_ROTARY_SHARE
    divisors = [each for (each,) in struct.iter_unpack("<f", read_bytes(tensor.file, tensor.offset, tensor.nbytes))]
    return divisors.count(1.0) / len(divisors) if 1.0 in divisors else _GEMMA_ROTARY_SHARE


RULES: dict[str, Callable[[Keys, Config], Config]] = {
    rule.__name__: rule
    for rule in (
        head_size,
        rope,
        rotary_share,
        rope_sections,
        linear_attention,
        latent_attention,
        scoring,
        alternating_windows,
        gemma_attention,
    )
}
