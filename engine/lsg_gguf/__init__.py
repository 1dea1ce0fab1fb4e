"""Reads GGUF models without their weights. lsgctl and the engine both import this package, and it imports neither."""

from lsg_gguf.config import config_of, generation_config_of, model_types
from lsg_gguf.errors import GgufError, Unreachable, Unsupported
from lsg_gguf.header import Tensor
from lsg_gguf.model import Model, check_types, download, read_model
from lsg_gguf.names import hub_name, is_gguf, quants_in, shard_names
from lsg_gguf.tensor_types import TensorType
from lsg_gguf.tokenizer import check_tokenizer, tokenizer_files

__all__ = [
    "GgufError",
    "Model",
    "Tensor",
    "TensorType",
    "Unreachable",
    "Unsupported",
    "check_tokenizer",
    "check_types",
    "config_of",
    "download",
    "generation_config_of",
    "hub_name",
    "is_gguf",
    "model_types",
    "quants_in",
    "read_model",
    "shard_names",
    "tokenizer_files",
]
