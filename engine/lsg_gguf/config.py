"""A Hugging Face config.json from a GGUF's metadata, by the table in families.yaml."""

from copy import deepcopy
from typing import Any

from lsg_gguf.derived import RULES, Config
from lsg_gguf.errors import GgufError, Unsupported, damaged, quoted
from lsg_gguf.keys import Keys
from lsg_gguf.model import Model
from lsg_gguf.tables import table
from lsg_gguf.tokenizer import end_tokens, named_tokens


def config_of(model: Model, *, as_draft: bool = False) -> Config:
    """Refuses a model that is not of a served family. The config is that of the text model alone.

    With `as_draft`, the file may hold a draft head and no other layer.
    """
    family = _family(model)
    keys, parts = Keys(model, family["defaults"]), _layer_parts(model)
    if family.get("needs", "") not in {"", *parts} or keys.has(family.get("excludes", "")):
        raise _unserved(model, f"has the architecture {model.architecture}, but is not {family['name']}")
    for key, refused in table("families")["refused"].items():
        if keys.get(key) not in (None, refused.get("usual")):
            raise Unsupported(f"{model.name} {refused['cause']}, which the bundled engine does not serve")
    config: Config = deepcopy(family["fixed"]) | _layers(keys, family.get("draft"), as_draft)
    for kind, read in ("counts", keys.count), ("numbers", keys.number), ("flags", keys.flag):
        config |= {name: read(*([key] if isinstance(key, str) else key)) for name, key in family.get(kind, {}).items()}
    config |= {name: not parts.isdisjoint(any_of) for name, any_of in family["tensors"].items()}
    config |= _embedding(keys)
    if keys.count("expert_used_count") > keys.count("expert_count"):
        raise keys.wrong("expert_used_count")
    for rule in family["derived"]:
        config |= RULES[rule](keys, config)
    named = named_tokens(model)
    return config | {f"{role}_token_id": named.get(role) for role in ("bos", "eos")}


def generation_config_of(model: Model) -> Config:
    """The tokens that end a turn, and the publisher's settings for sampling."""
    keys = Keys(model)
    names = {name: f"general.sampling.{key}" for name, key in table("families")["sampling"].items()}
    stated: Config = {name: keys.number(key) for name, key in names.items() if keys.get(key) not in (None, -1)}
    sampling = stated or _family(model).get("sampling", {})
    if "top_k" in stated:  # 0 means no limit in a file, and is an error in SGLang.
        sampling["top_k"] = int(stated["top_k"]) or None
    return {"eos_token_id": end_tokens(model) or None, "do_sample": True, **sampling}


def model_types() -> set[str]:
    """Each `model_type` that `config_of` can give."""
    entries = (each for own in table("families")["families"].values() for each in (own, *own.get("variants", ())))
    return {each["fixed"]["model_type"] for each in entries if "model_type" in each.get("fixed", ())}


def _family(model: Model) -> dict[str, Any]:
    """The family's entry, merged with what is common and with its variants that apply."""
    known, keys = table("families"), Keys(model)
    for kind in str(keys.get("general.type")), model.architecture:
        if other := known["others"].get(kind):
            raise GgufError(f"{model.name} is {other}, and not a model", "name the model's own file")
    if not model.architecture:
        raise damaged(model.name, "its metadata names no architecture")
    if not keys.get("expert_count"):
        raise _unserved(model, f"is a dense model, without experts, of the architecture {quoted(model.architecture)}")
    if not (own := known["families"].get(model.architecture)):
        raise _unserved(model, f"has the unknown architecture {quoted(model.architecture)}")
    variants = [each for each in own.get("variants", ()) if all(keys.get(k) == v for k, v in each["when"].items())]
    family: dict[str, Any] = {}
    for layer in known["common"], own, *variants:
        family |= {key: family.get(key, {}) | each if isinstance(each, dict) else each for key, each in layer.items()}
    return family


def _unserved(model: Model, cause: str) -> Unsupported:
    names = ", ".join(family["name"] for family in table("families")["families"].values())
    return Unsupported(f"{model.name} {cause}", f"the bundled engine serves these as GGUF: {names}")


def _layer_parts(model: Model) -> set[str]:
    """The names of the layers' tensors, without `blk.N.`."""
    return {name.split(".", 2)[-1] for name in model.tensors if name.startswith("blk.")}


def _layers(keys: Keys, draft_key: str | None, as_draft: bool) -> Config:
    """A file counts the draft head among its blocks, even if its tensors were left out."""
    model = keys.model
    drafts = keys.count("nextn_predict_layers") if keys.has("nextn_predict_layers") else 0
    if (layers := keys.count("block_count") - drafts) < 1:
        raise keys.wrong("nextn_predict_layers")
    present = {name.split(".")[1] for name in model.tensors if name.startswith("blk.")}
    has_draft = f"blk.{layers}.nextn.eh_proj.weight" in model.tensors
    if has_draft and "0" not in present:
        if not as_draft:
            hint = "name a file with the whole model, and this one with --speculative-draft-model-path"
            raise GgufError(f"{model.name} has only a draft head", hint)
    elif (missing := next((layer for layer in range(layers) if str(layer) not in present), None)) is not None:
        raise damaged(model.name, f"it has no tensors for layer {missing} of its {layers}")
    return {"num_hidden_layers": layers} | ({draft_key: drafts if has_draft else 0} if draft_key else {})


def _embedding(keys: Keys) -> Config:
    tensors = keys.model.tensors
    embedding = tensors.get("token_embd.weight")
    if not embedding or embedding.shape[1:] != (keys.count("embedding_length"),):
        raise damaged(keys.model.name, "its token_embd.weight is missing, or not as wide as its embedding_length")
    return {"vocab_size": embedding.shape[0], "tie_word_embeddings": "output.weight" not in tensors}
