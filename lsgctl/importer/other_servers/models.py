"""What is known of a model without the network: from its folder, from a model layer, or from its name."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.checkpoint.gguf_names import without_quant
from lsgctl.checkpoint.known import known_checkpoint
from lsgctl.fit.model_facts import bundled_facts, bundled_paths
from lsgctl.fit.shape import shape_from
from lsgctl.importer.other_servers.options import table_of

_FORMAT_ENDING = re.compile(r"[-_.](?:nvfp4|mxfp4|fp8|bf16|awq|gptq)(?:-.*)?$", re.IGNORECASE)
_MAKER = re.compile(r"^(?:NVIDIA|Meta)-")  # Some copies of a model have this before its name, and others do not.


class Model(NamedTuple):
    """A checkpoint. A fact that is not known is None."""

    path: str
    model_type: str | None = None
    has_experts: bool | None = None
    longest_context: int | None = None
    expert_bits: int | None = None
    name: str = ""  # The hub id of the known model that it is, or is made from.
    experts: int | None = None
    top_k: int | None = None
    config: Mapping[str, Any] = {}  # Only if it was read from the model's own files.

    def is_among(self, key: str) -> bool:
        """Whether its type is in this list of schema/other-servers/models.yaml."""
        return self.model_type in table_of("models")[key]


def model_at(path: str) -> Model:
    """The model in a folder or at a hub id. If its files are not here, its name tells what it can."""
    if is_gguf(path):
        return gguf_at(path)
    name = path.rstrip("/").rpartition("/")[2].rpartition("--")[2]
    if checkpoint := known_checkpoint(path, sizes=False):
        return _from_facts(path, {"config": checkpoint.config})._replace(config=checkpoint.config)
    if same := next((each for each in _known() if plain(_name_of(each)) == plain(name)), None):
        return same._replace(path=path)
    return made_from(name)._replace(path=path)


def gguf_at(path: str, is_here: bool = True, other_name: str = "") -> Model:
    """The model in a GGUF. If its header gives no config, the names of its file and folders tell what they can."""
    checkpoint = known_checkpoint(path) if is_here else None
    if checkpoint and "model_type" in checkpoint.config:
        return _from_facts(path, {"config": checkpoint.config})._replace(config=checkpoint.config)
    names = [name for part in (*reversed(re.split(r"[/\\:]", path)[-3:]), other_name) if (name := without_quant(part))]
    models = (named(name) or made_from(name) for name in names)
    model = next((each for each in models if each.model_type or each.has_experts is not None), Model(path))
    has_experts = bool(checkpoint.expert_bytes) if checkpoint else model.has_experts
    return model._replace(path=path, has_experts=has_experts, expert_bits=None)


def made_from(name: str) -> Model:
    """What a fine-tune or another format shares with the known model that its name contains."""
    table, dashed = table_of("models"), name.lower().replace("_", "-")
    is_dense = re.search(table["dense_names"], dashed) and not re.search(table["expert_names"], dashed)
    # A dense model may bear its teacher's name, as DeepSeek-R1-Distill-Qwen-7B does.
    possible = (each for each in _known() if not (is_dense and each.has_experts))
    related = (each for each in possible if plain(_base_name(each)) in plain(name))
    if base := max(related, key=lambda each: len(_base_name(each)), default=None):
        return Model(name, base.model_type, base.has_experts, name=name, experts=base.experts, top_k=base.top_k)
    model_type = next((each for pattern, each in table["types_by_name"].items() if re.search(pattern, dashed)), None)
    return Model(name, model_type, False if is_dense else None, name=name)


def named(name: str) -> Model | None:
    """The known checkpoint of this name. Of several formats, the most exact."""
    name = plain(_MAKER.sub("", table_of("models")["short_names"].get(name.lower(), name)))
    formats = (each for each in _known() if name in _spellings(each))

    def rank(model: Model) -> tuple[int, bool, bool]:
        is_original = _name_of(model) == _base_name(model)
        return model.expert_bits or 0, is_original, not model.path.startswith("amd/")

    return max(formats, key=rank, default=None)


@cache
def _known() -> list[Model]:
    layers = [_from_facts(path, bundled_facts(path)) for path in bundled_paths()]
    return [*layers, *_listed()]


def _listed() -> Iterator[Model]:
    for kind in ("with_experts", "dense"):
        for model_type, checkpoints in table_of("models")[kind].items():
            for path, (context, *bits) in checkpoints.items():
                yield Model(path, model_type, kind != "dense", context, bits[0] if bits else 16, path)


def _from_facts(path: str, facts: Mapping[str, Any]) -> Model:
    shape = shape_from(facts["config"])
    form, model_type = shape.expert_format() or "", shape.config.get("model_type")
    bits = 4 if "4" in form else 8 if "8" in form else None if shape.quantization else 16
    has_experts = bool(shape.experts) if shape.layers else None
    return Model(path, str(model_type), has_experts, shape.max_context, bits, path, shape.experts, shape.top_k)


def _name_of(model: Model) -> str:
    return model.path.rpartition("/")[2]


def _base_name(model: Model) -> str:
    return _MAKER.sub("", _FORMAT_ENDING.sub("", _name_of(model)))


def _spellings(model: Model) -> tuple[str, str]:
    """Its name alone, and after its owner's, as in `Qwen_Qwen3-8B`."""
    return plain(_base_name(model)), plain(model.path.partition("/")[0] + _base_name(model))


def plain(name: str) -> str:
    """A name without its case and punctuation, which those who convert a model change."""
    return re.sub(r"[^a-z0-9]", "", name.lower())
