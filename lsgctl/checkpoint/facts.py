"""What is known of a checkpoint, and the names of its files."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from lsgctl.errors import LsgctlError

CONFIG = "config.json"
INDEX = "model.safetensors.index.json"
# Files that describe the quantisation where config.json does not, each with the method that it implies.
SIDECARS = {"hf_quant_config.json": "modelopt", "quantize_config.json": "gptq", "quant_config.json": "awq"}
# Mistral's own layout.
PARAMS = "params.json"
MISTRAL_WEIGHTS = "consolidated*.safetensors"
MISTRAL_INDEX = "consolidated.safetensors.index.json"
# Where some repositories have a second copy of the weights, in their maker's own format.
SECOND_COPIES = ["original/*", MISTRAL_WEIGHTS]


class CheckpointError(LsgctlError):
    """A checkpoint cannot be found or read."""


class FaultyCheckpoint(CheckpointError):
    """The checkpoint is so damaged that no server could load it. Stored or stated facts must not hide that."""


class HubUnavailable(CheckpointError):
    """The hub gave no answer about the model, so facts that were stored earlier may be used."""


class Checkpoint(NamedTuple):
    """`config` is config.json, plus any quantisation that a file in SIDECARS describes. An unknown size is None."""

    config: Mapping[str, Any]
    total_bytes: int | None = None
    expert_bytes: int | None = None  # The routed experts, without the draft head's.
    draft_bytes: int | None = None  # 0 if the checkpoint has no draft head, whatever its config says.
    has_original: bool = False  # Whether the hub has one of the SECOND_COPIES, which the server does not read.
    # Why the bundled engine cannot load the `weights` or the `tokenizer` of a GGUF, each with what to do.
    refusals: Mapping[str, tuple[str, str | None]] = {}


def mapping(value: Any) -> Mapping[str, Any]:
    """The value if it is a mapping, and otherwise an empty one. A checkpoint's files may hold anything."""
    return value if isinstance(value, Mapping) else {}
