"""The checkpoint that stands in for a GGUF, since the bundled engine cannot load one. Nothing else decides that."""

import glob
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lsgctl.amounts import GB
from lsgctl.checkpoint.known import is_hub_id
from lsgctl.importer.other_servers.gguf_header import read_header
from lsgctl.importer.other_servers.models import Model, made_from, model_at, named, plain

_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_QUANT = re.compile(
    r"(?<![a-z0-9])(?:[it]?q(\d)(?:_\w+|[a-z]{0,3})|(?:mx|nv)fp(4)(?:_moe)?|b?fp?(16|32))(?![a-z0-9])", re.I
)
# What those who convert a model add to its name.
_ADDITIONS = re.compile(
    r"(?<![a-z0-9])(?:gguf|ud|i1|imat(?:rix)?|mtp|smol|latest|qat|\d\.\d+bpw)(?![a-z0-9])", re.IGNORECASE
)
_NO_NAME = re.compile(r"(?:ggml)?(?:model)?\d*", re.IGNORECASE)


class Gguf(NamedTuple):
    """A GGUF as a launch names it. `names` has its file, repository and folders, the most telling first."""

    path: str
    names: list[str]
    is_here: bool  # Whether `path` is meant as a file of this host.

    @property
    def label(self) -> str:
        """Its name for a message. A URL's query may hold a token."""
        return self.names[0].partition("?")[0]

    @property
    def bits(self) -> int | None:
        """About the bits of a weight, by its name."""
        found = next(filter(None, map(_QUANT.search, self.names)), None)
        return int(found[found.lastindex or 0]) if found else None


def stand_in(gguf: Gguf, on_cpu: bool) -> tuple[Model, str]:
    """The model for the recipe, and a note that says why."""
    header = read_header(gguf.path) if gguf.is_here else {}
    own = next((name for name in map(_model_name, gguf.names) if not _NO_NAME.fullmatch(name.replace("-", ""))), "")
    # Without a GPU, SGLang cannot run a checkpoint whose dense layers are quantised.
    bits = 16 if on_cpu else next(each for each in (4, 8, 16, 32) if (gguf.bits or 4) <= each + 1)
    model = named(own, bits) or next(_by_header(header, own, bits), None)
    cannot = f"the bundled engine cannot load a GGUF such as {gguf.label}"
    if model is None:
        advice = "give the hub id or folder of this model's safetensors checkpoint with --model, or as model.path"
        return _with_experts(made_from(own), header)._replace(
            path=gguf.path
        ), f"{cannot}, so the recipe does not start yet: {advice}"
    size = f", of about {_gb(model.gb)}{_against(gguf, model)}" if model.gb else ""
    return _with_experts(model, header), f"{cannot}, so the recipe serves {model.path}{size}. --model names another"


def _model_name(name: str) -> str:
    """A file's or repository's name without the format and the like."""
    name = _SHARD.sub("", name.partition("?")[0]).rpartition("-GGUF_")[
        2
    ]  # llama.cpp's cache puts the repository first.
    return "-".join(filter(None, re.split(r"[-:\s]+", _ADDITIONS.sub("", _QUANT.sub("", name))))).strip("-_.")


def _by_header(header: Mapping[str, str | float], own: str, bits: int) -> Iterator[Model]:
    """A fine-tune's header names the model that it was made from, so a name counts only where the others agree."""
    name = _model_name(str(header.get("general.name", "")))
    is_tuned = plain(name) in plain(own) and plain(name) != plain(own)
    if name and not is_tuned and (model := named(name, bits)):
        yield model
    base = str(header.get("general.base_model.0.repo_url", "")).removeprefix("https://huggingface.co/")
    if "/" in base and is_hub_id(base) and plain(base.partition("/")[2]) == plain(own or name):
        yield model_at(base)


def _with_experts(model: Model, header: Mapping[str, str | float]) -> Model:
    architecture = header.get("general.architecture")
    if model.gb or f"{architecture}.block_count" not in header:
        return model
    return model._replace(has_experts=bool(header.get(f"{architecture}.expert_count")))


def _against(gguf: Gguf, model: Model) -> str:
    """The GGUF's size: measured if it is here, and otherwise by the bits in its name."""
    files = glob.glob(_SHARD.sub("-?????-of-?????", glob.escape(gguf.path))) if gguf.is_here else []
    if size := sum(os.path.getsize(each) for each in files if os.path.isfile(each)):
        return f" against the GGUF's {_gb(size / GB)}"
    if not (gguf.bits and model.gb and model.expert_bits):
        return ""
    # A quantised weight's scales take most of a bit more.
    ours, theirs = (each if each >= 8 else each + 0.8 for each in (model.expert_bits, gguf.bits))
    is_native = model.expert_bits == 4 and gguf.bits >= 4  # More bits would add nothing to such experts.
    return f" against roughly {_gb(model.gb * (1 if is_native else theirs / ours))} for the GGUF"


def _gb(size: float) -> str:
    return f"{size:.{0 if size >= 10 else 1}f} GB"
