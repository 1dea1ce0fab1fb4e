"""A checkpoint's bytes by their use: measured where the checkpoint or the recipe says, else counted from the config."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lsgctl.checkpoint.facts import mapping
from lsgctl.checkpoint.quantization import BYTES_PER_WEIGHT, dense_format
from lsgctl.fit.kv_cache import kv_heads_and_size, linear_layer
from lsgctl.fit.layer_kinds import attention_kinds, dense_mlp_count, items, positive
from lsgctl.fit.shape import Shape
from lsgctl.fit.sizing import GB

_SHARED_WIDTHS = (
    "shared_expert_intermediate_size",
    "moe_shared_expert_intermediate_size",
    "shared_intermediate_size",
    "share_expert_dim",
)
_ENGRAM_BYTES_PER_VALUE = 1 + 1 / 32  # FP8, with a 1-byte scale for 32 values.
_POSITION_TABLES = 4  # In FP32, for the longest context: SGLang keeps two forms of each of two rotary bases.


class Weights(NamedTuple):
    """Sizes in bytes, which add up to the checkpoint's. One that cannot be told is None."""

    dense: float | None  # All that is not one of the other three.
    experts: float | None  # The routed experts.
    draft: float = 0
    engram: float = 0  # Tables of n-gram embeddings.
    is_counted: bool = False  # Whether the total comes from the config's shapes.
    stated_total: float | None = None

    @property
    def total(self) -> float | None:
        """The whole checkpoint."""
        if self.dense is None or self.experts is None:
            return self.stated_total
        return self.dense + self.experts + self.draft + self.engram


def weights_of(shape: Shape, facts: Mapping[str, Any], flag: str | None = None) -> Weights:
    """`facts` has the keys of a model layer, and `flag` is --quantization's value."""
    total, experts, draft = (facts.get(key) and facts[key] * GB for key in ("weights_gb", "experts_gb", "draft_gb"))
    experts = experts or _experts(shape, flag)
    rows = sum(filter(None, map(positive, items(shape.config, "engram_num_embeddings"))))
    engram = rows * (shape.whole("engram_head_dim") or 0) * _ENGRAM_BYTES_PER_VALUE
    dense = _dense(shape)
    if draft is None:
        draft = _draft(shape, dense, experts) if dense and experts else 0
    if not total:
        return Weights(dense if experts is not None else None, experts, draft, engram, is_counted=True)
    if experts is None:
        return Weights(None, None, draft, engram, stated_total=total)
    if "draft_gb" not in facts and dense:
        draft = min(draft, max(0, total - experts - engram - dense))  # A config may name a head that was left out.
    return Weights(max(0, total - experts - draft - engram), experts, draft, engram, stated_total=total)


def beyond_an_even_share(shape: Shape, tp: int) -> float:
    """The bytes that a rank of a model with compressed attention holds beyond its share of the dense weights."""
    if not (shape.config.get("compress_ratios") and shape.layers and shape.hidden and shape.heads):
        return 0
    keys = "q_lora_rank", "o_lora_rank", "head_dim", "qk_rope_head_dim", "index_n_heads", "index_head_dim"
    query_rank, output_rank, head, rope, index_heads, index = (shape.whole(key) or 0 for key in keys)
    stored = BYTES_PER_WEIGHT[dense_format(shape.config, "attention")]
    unsplit = shape.layers * shape.hidden * (query_rank + head) + _indexers(shape) * query_rank * index_heads * index
    routers = 2 * len(shape.moe_layers) * (shape.experts or 0) * shape.hidden
    on_every_rank = unsplit * stored + routers + _around_the_layers(shape)
    widened_to_bf16 = shape.layers * output_rank * shape.heads * head * (2 - stored)  # The first output projection.
    position_tables = _POSITION_TABLES * 4 * rope * (shape.max_context or 0)
    return on_every_rank * (1 - 1 / tp) + widened_to_bf16 / tp + position_tables


def draft_layers(shape: Shape) -> int:
    """The layers of the draft head that the config names."""
    return shape.whole("num_nextn_predict_layers") or shape.whole("mtp_num_hidden_layers") or 0


def draft_expert_share(shape: Shape) -> float:
    """The share of a draft head's bytes that are routed experts."""
    experts = _draft_experts(shape) * (shape.expert_weights or 0)
    return experts / (experts + (_attention(shape, "full") or 0) + _shared_experts(shape)) if experts else 0


def _experts(shape: Shape, flag: str | None) -> float | None:
    if not shape.experts:
        # Only a config that seems whole shows that a model has no experts.
        return 0 if shape.layers and shape.intermediate and shape.whole("vocab_size") else None
    if not (shape.expert_weights and shape.layers and (on_disk := shape.expert_format(flag))):
        return None
    return len(shape.moe_layers) * shape.experts * shape.expert_weights * BYTES_PER_WEIGHT[on_disk]


def _dense(shape: Shape) -> float | None:
    """The large matrices outside the routed experts. Norms and biases are too small to matter."""
    config, hidden, vocabulary = shape.config, shape.hidden, shape.whole("vocab_size")
    if not (hidden and vocabulary and shape.layers and shape.heads):
        return None
    kinds = attention_kinds(config, shape.layers)
    attention = {kind: _attention(shape, kind) for kind in set(kinds)}
    if None in attention.values():
        return None
    with_experts = len(shape.moe_layers) if shape.experts else 0
    intermediate = shape.whole("intermediate_size_mlp") or shape.intermediate or 0
    mlp = dense_mlp_count(config, shape.layers, with_experts) * shape.matrices * hidden * intermediate
    in_format = {
        "attention": sum(attention[kind] or 0 for kind in kinds),
        "mlp": mlp + with_experts * _shared_experts(shape),
        "head": 0 if config.get("tie_word_embeddings") else vocabulary * hidden,
    }
    latent = 2 * hidden * shape.expert_hidden if shape.expert_hidden and shape.expert_hidden != hidden else 0
    in_bf16 = vocabulary * hidden + with_experts * ((shape.experts or 0) * hidden + latent) + _vision(shape)
    quantized = sum(count * BYTES_PER_WEIGHT[dense_format(config, part)] for part, count in in_format.items())
    return 2 * in_bf16 + quantized + _around_the_layers(shape)


def _around_the_layers(shape: Shape) -> float:
    """The bytes that mix several residual streams, in FP32, and of the projections of Engram's rows into them."""
    streams, hidden = shape.whole("hc_mult") or 0, shape.hidden or 0
    mixing = 4 * 2 * (shape.layers or 0) * (2 + streams) * streams * streams * hidden
    longest, heads, width = (shape.whole(f"engram_{key}") or 1 for key in ("max_ngram_size", "n_heads", "head_dim"))
    engram = len(items(shape.config, "engram_num_embeddings")) * (longest - 1) * heads * width * (streams + 1) * hidden
    return mixing + engram * BYTES_PER_WEIGHT[dense_format(shape.config, "attention")]


def _indexers(shape: Shape) -> int:
    """How many layers have an indexer of their own."""
    return len(items(shape.config, "index_source_layer_ids")) or shape.layers or 0


def _attention(shape: Shape, kind: str) -> float | None:
    """The number of weights in one layer's attention."""
    hidden, heads = shape.hidden or 0, shape.heads or 0
    query_rank, output_rank, index = (shape.whole(key) or 0 for key in ("q_lora_rank", "o_lora_rank", "index_head_dim"))

    def query(width: int) -> int:
        return query_rank * (hidden + width) if query_rank else hidden * width

    if kind == "none":
        return 0
    if kind == "linear":
        linear = linear_layer(shape)
        return hidden * (linear.convolved + 2 * linear.width) if linear else None
    indexer = (
        index * (query_rank * (shape.whole("index_n_heads") or 0) + hidden) * _indexers(shape) / (shape.layers or 1)
    )
    if latent := shape.whole("kv_lora_rank"):
        plain, rope, value = (shape.whole(key) or 0 for key in ("qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim"))
        outputs = 2 if shape.config.get("mla_use_output_gate") else 1
        keys = hidden * (latent + rope) + latent * heads * (plain + value)
        return query(heads * (plain + rope)) + keys + outputs * heads * value * hidden + indexer if value else None
    kv_heads, size = kv_heads_and_size(shape, kind)
    output = output_rank * (heads * size + (shape.whole("o_groups") or 1) * hidden) or heads * size * hidden
    gate = (
        heads * size * hidden if shape.config.get("attn_output_gate", "full_attention_interval" in shape.config) else 0
    )
    return query(heads * size) + 2 * hidden * kv_heads * size + output + gate + indexer


def shared_expert_width(shape: Shape) -> int:
    """The intermediate size of one layer's shared experts together. It is 0 if there are none."""
    count = shape.whole("n_shared_experts") or shape.whole("num_shared_experts")
    count = count or int("intermediate_size_mlp" in shape.config)  # Such configs always have one, and do not say so.
    return next(filter(None, map(shape.whole, _SHARED_WIDTHS)), count * (shape.expert_intermediate or 0))


def _shared_experts(shape: Shape) -> float:
    """The number of weights in one layer's shared experts."""
    return shape.matrices * (shape.hidden or 0) * shared_expert_width(shape)


def _vision(shape: Shape) -> int:
    """The number of weights in an image encoder."""
    vision = mapping(shape.config.get("vision_config"))

    def size(*keys: str) -> int:
        return next(filter(None, (positive(vision.get(key)) for key in keys)), 0)

    hidden, inner = size("hidden_size", "vt_hidden_size"), size("intermediate_size", "vt_intermediate_size")
    return size("num_hidden_layers", "depth", "vt_num_hidden_layers") * hidden * (4 * hidden + 2 * inner)


def _draft_experts(shape: Shape) -> int:
    return shape.whole("dspark_n_routed_experts") or shape.experts or 0


def _draft(shape: Shape, dense: float, experts: float) -> float:
    """Each layer of a draft head is like one of the model's. ModelOpt leaves it unquantised."""
    if not (draft_layers(shape) and shape.experts and shape.moe_layers):
        return 0
    expert = experts / len(shape.moe_layers) / shape.experts
    if shape.quantization.get("quant_method") == "modelopt":
        expert = 2 * (shape.expert_weights or 0)
    return draft_layers(shape) * _draft_experts(shape) * expert / draft_expert_share(shape)
