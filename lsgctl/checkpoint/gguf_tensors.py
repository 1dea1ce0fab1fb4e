"""What a GGUF's header says of the model, as a checkpoint's facts."""

import re
from collections import Counter
from math import prod
from typing import Any

import lsg_gguf

from lsgctl.amounts import GB
from lsgctl.checkpoint.conventions import conventions
from lsgctl.checkpoint.facts import Checkpoint
from lsgctl.checkpoint.families import family_of
from lsgctl.checkpoint.gguf_facts import GgufFacts

_LAYER = re.compile(r"blk\.(\d{1,4})\.")
_BYTES_UNPACKED = 2


def described(model: lsg_gguf.Model) -> Checkpoint:
    """The sizes are those of the tensors once they are loaded."""
    config, refusals = _as_the_engine_sees_it(model)
    table, layers = conventions()["gguf"], config.get("num_hidden_layers")
    loaded = [each for each in model.tensors.values() if _is_loaded(each.name, model)]
    sizes = {each.name: _bytes_loaded(each) for each in loaded}
    routed = [each for each in loaded if re.search(table["experts"], each.name)]
    if not routed:
        refusals.setdefault("weights", (f"{model.name} has no tensors of experts", "download or convert it again"))
    in_draft = {each.name for each in loaded if layers and _layer(each) >= layers}
    one_expert: Counter[int] = Counter()
    for tensor in routed:
        one_expert[_layer(tensor)] += sizes[tensor.name] // max(1, tensor.shape[0])
    facts = GgufFacts(
        model.architecture[:80],
        sorted({each.type.name for each in loaded}),
        len(model.files) if len(model.files) > 1 else 0,
        max((each.type.block_weights for each in routed if re.search(table["cut_by_ranks"], each.name)), default=0),
        sizes.get(table["embedding"], 0) / GB,
        sizes.get(table["head"], 0) / GB,
        family_of(config).parsers_in(str(model.metadata.get("tokenizer.chat_template", ""))),
        [one_expert[layer] for layer in range(max(one_expert, default=-1) + 1)],
    )
    return Checkpoint(
        config | facts.as_config(),
        sum(sizes.values()),
        sum(sizes[each.name] for each in routed if each.name not in in_draft) or None,
        sum(sizes[name] for name in in_draft),
        refusals=refusals,
    )


def _as_the_engine_sees_it(model: lsg_gguf.Model) -> tuple[dict[str, Any], dict[str, tuple[str, str | None]]]:
    """The config, and what the bundled engine refuses. That is no error here, since stock SGLang may load the model."""
    config: dict[str, Any] = {}
    refusals = {}
    try:
        config = lsg_gguf.config_of(model)
        lsg_gguf.check_types(model)
    except lsg_gguf.GgufError as error:
        refusals["weights"] = error.message, error.hint
    try:
        lsg_gguf.check_tokenizer(model)
    except lsg_gguf.GgufError as error:
        refusals["tokenizer"] = error.message, error.hint
    return config, refusals


def _is_loaded(name: str, model: lsg_gguf.Model) -> bool:
    table = conventions()["gguf"]
    wholes = (re.sub(half, whole, name) for half, whole in table["halves"].items() if re.search(half, name))
    return not (re.search(table["skipped"], name) or any(whole in model.tensors for whole in wholes))


def _layer(tensor: lsg_gguf.Tensor) -> int:
    """-1 for a tensor outside the layers."""
    return int(found[1]) if (found := _LAYER.match(tensor.name)) else -1


def _bytes_loaded(tensor: lsg_gguf.Tensor) -> int:
    unpacked = conventions()["gguf"]["unpacked"]
    copies = next((count for pattern, count in unpacked.items() if re.search(pattern, tensor.name)), 0)
    if copies or tensor.type.block_weights == 1:
        return max(1, copies) * prod(tensor.shape) * _BYTES_UNPACKED
    return tensor.nbytes
