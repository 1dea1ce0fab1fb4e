"""Reads GGUF models without their weights. lsgctl and the engine both import this package, and it imports neither."""

from lsg_gguf.errors import GgufError, Unreachable
from lsg_gguf.header import Tensor
from lsg_gguf.model import Model, check_types, download, read_model
from lsg_gguf.names import hub_name, is_gguf, quants_in
from lsg_gguf.tensor_types import TensorType

__all__ = [
    "GgufError",
    "Model",
    "Tensor",
    "TensorType",
    "Unreachable",
    "check_types",
    "download",
    "hub_name",
    "is_gguf",
    "quants_in",
    "read_model",
]
