"""Undoes what llama.cpp's converter does to a tensor. names.yaml says which function each parameter needs.

An order lists, for each row or column of a parameter, its place in the file. So it applies to packed tensors too.
"""

from collections.abc import Callable
from typing import Any

import torch
from sglang.srt.runtime_context import get_parallel

Order = Callable[[Any, torch.Tensor], torch.Tensor]
"""From the model's config and all places in rising order, to the places in the parameter's order."""
Values = Callable[..., torch.Tensor]
"""From the decoded tensors to the parameter's values."""


def rotary_halves(config: Any, places: torch.Tensor) -> torch.Tensor:
    """In the file, the two rows of a query or a key that rotate together are neighbours, and not half a head apart."""
    rotated = config.num_attention_heads + config.num_key_value_heads
    heads = places.view(rotated + config.num_key_value_heads, -1, 2)
    return torch.cat([heads[:rotated].transpose(1, 2).flatten(), heads[rotated:].flatten()])


def own_heads(_: Any, places: torch.Tensor) -> torch.Tensor:
    """For a parameter that has no loader of its own to pick this rank's heads."""
    return places.chunk(get_parallel().attn_tp_size)[int(get_parallel().attn_tp_rank)]


def by_key_head(config: Any, places: torch.Tensor) -> torch.Tensor:
    """The file has all queries, then all keys, values and gates. Qwen3-Next keeps a key head's four parts together."""
    values = config.linear_num_value_heads * config.linear_value_head_dim
    parts = places.split_with_sizes([_key_rows(config), _key_rows(config), values, values])
    return torch.cat([part.view(config.linear_num_key_heads, -1) for part in parts], 1).flatten()


def value_heads(config: Any, places: torch.Tensor) -> torch.Tensor:
    return _grouped_by_key_head(config, places, config.linear_value_head_dim)


def one_for_each_value_head(config: Any, places: torch.Tensor) -> torch.Tensor:
    return _grouped_by_key_head(config, places, 1)


def keys_then_value_heads(config: Any, places: torch.Tensor) -> torch.Tensor:
    queries_and_keys = 2 * _key_rows(config)
    return torch.cat([places[:queries_and_keys], value_heads(config, places[queries_and_keys:])])


def _grouped_by_key_head(config: Any, places: torch.Tensor, width: int) -> torch.Tensor:
    """The file has each key head's first value head, then each one's second, and so on."""
    keys = config.linear_num_key_heads
    return places.view(-1, config.linear_num_value_heads // keys, keys, width).transpose(1, 2).flatten()


def _key_rows(config: Any) -> int:
    return int(config.linear_num_key_heads * config.linear_key_head_dim)


def less_one(weight: torch.Tensor) -> torch.Tensor:
    """Qwen's norms add 1 to their weight as they run, and the file has the sum."""
    return weight - 1


def log_of_negative(decay: torch.Tensor) -> torch.Tensor:
    return decay.neg().log()


def latent_heads(*tensors: torch.Tensor) -> torch.Tensor:
    """Joins each head's transposed keys and its values. Older files have the whole matrix."""
    if len(tensors) == 1:
        return tensors[0]
    keys, values = tensors
    return torch.cat([keys.transpose(1, 2), values], 1).flatten(0, 1)
