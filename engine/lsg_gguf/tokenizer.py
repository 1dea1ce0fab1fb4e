"""A Hugging Face tokenizer's files from a GGUF's metadata, by the table in tokenizers.yaml."""

import re
from typing import Any

from lsg_gguf.errors import Unsupported, damaged, quoted
from lsg_gguf.keys import Keys
from lsg_gguf.model import Model
from lsg_gguf.tables import table

_Json = dict[str, Any]
_TOKENS, _TYPES, _MERGES = (f"tokenizer.ggml.{name}" for name in ("tokens", "token_type", "merges"))
_TEMPLATE, _ADDS_BOS = "tokenizer.chat_template", "tokenizer.ggml.add_bos_token"
_CONTROL, _USER_DEFINED, _UNUSED = 3, 4, 5
_ROLES = {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding", "eot": "eot", "eom": "eom"}
_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
_HINT = "name the original model with --tokenizer-path"


def check_tokenizer(model: Model) -> None:
    """Refuses a tokenizer that is absent, or whose way of cutting text into words is unknown. This is quick."""
    _stages(model)


def tokenizer_files(model: Model) -> dict[str, _Json]:
    """The content of tokenizer.json and of tokenizer_config.json, which has the chat template."""
    stages, options = _stages(model)
    keys, (tokens, types) = Keys(model), _vocabulary(model)
    named = {role: tokens[number] for role, number in named_tokens(model).items() if number < len(tokens)}
    added = _added(tokens, types)
    # Of two tokens with one text, the first counts, unless the second is an added one.
    vocabulary = {token: number for number, token in reversed(list(enumerate(tokens)))}
    vocabulary |= {each["content"]: each["id"] for each in added}
    bpe = {"type": "BPE", "vocab": vocabulary, "merges": _merges(keys, vocabulary), **options}
    adds_bos = _mended(model).get("bos") or (keys.has(_ADDS_BOS) and keys.flag(_ADDS_BOS))
    after = _bos_first(named["bos"], vocabulary[named["bos"]]) if adds_bos and "bos" in named else None
    # transformers would make any token that has a role special, and cut it out of ordinary text.
    special = {each["content"] for each in added if each["special"]}
    roles = {f"{role}_token": named[role] for role in ("bos", "eos", "unk", "pad") if named.get(role) in special}
    return {
        "tokenizer.json": {"version": "1.0", "added_tokens": added, **stages, "post_processor": after, "model": bpe},
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "clean_up_tokenization_spaces": False,
            "chat_template": _templates(model),
            **roles,
        },
    }


def named_tokens(model: Model) -> dict[str, int]:
    """The ids that the file gives a role, by transformers' names for the roles. An id of no token means none."""
    embedding = model.tensors.get("token_embd.weight")
    ids = range(embedding.shape[0] if embedding else 2**31)
    stated = {role: model.metadata.get(f"tokenizer.ggml.{key}_token_id") for role, key in _ROLES.items()}
    return {role: number for role, number in stated.items() if type(number) is int and number in ids}


def end_tokens(model: Model) -> list[int]:
    """The ids that end a turn."""
    ids = {number for role, number in named_tokens(model).items() if role in ("eos", "eot", "eom")}
    if _TOKENS in model.metadata and _TYPES in model.metadata:
        ids |= {each["id"] for each in _added(*_vocabulary(model)) if each["content"] in table("tokenizers")["ends"]}
    return sorted(ids)


def _stages(model: Model) -> tuple[_Json, _Json]:
    """The parts of tokenizer.json around the merges, and the options of the merging."""
    known, metadata = table("tokenizers"), model.metadata
    kind, name = metadata.get("tokenizer.ggml.model", "none"), str(metadata.get("tokenizer.ggml.pre", "default"))
    if kind in ("none", "no_vocab"):
        raise Unsupported(f"{model.name} has no tokenizer", f"{_HINT}, or pass --skip-tokenizer-init")
    if kind == "gemma4":
        return known["gemma4"], {"byte_fallback": True}
    if kind != "gpt2":
        raise Unsupported(f"{model.name} has a tokenizer of the unknown kind {quoted(kind)}", _HINT)
    if not (facts := known["byte_level"].get(name)):
        raise Unsupported(f"{model.name} has the unknown pre-tokenizer {quoted(name)}", _HINT)
    cuts = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in facts["split"]
    ]
    stages = {
        "normalizer": {"type": "NFC"} if metadata.get("tokenizer.ggml.normalizer.nfc", facts.get("nfc")) else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [*cuts, _BYTES]},
        "decoder": _BYTES,
    }
    return stages, {"ignore_merges": facts.get("whole_words", False)}


def _vocabulary(model: Model) -> tuple[list[str], list[int]]:
    """Each token's text and type, without the filler up to the embedding's size."""
    keys = Keys(model)
    tokens, types = keys.items(_TOKENS, str, 1), keys.items(_TYPES, int)
    if len(types) != len(tokens):
        raise damaged(model.name, f"it has {len(tokens):,} tokens, and types for {len(types):,}")
    for token in _mended(model).get("control", ()):
        if token in tokens:
            types[tokens.index(token)] = _CONTROL
    while types and types[-1] == _UNUSED:
        types.pop()
    return tokens[: len(types)], types


def _mended(model: Model) -> _Json:
    return dict(table("tokenizers")["mended"].get(str(model.metadata.get("tokenizer.ggml.model")), {}))


def _added(tokens: list[str], types: list[int]) -> list[_Json]:
    """The tokens that are found in the text before it is cut into words."""
    visible = re.compile(table("tokenizers")["visible"])
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return [
        {"id": number, "content": token, "special": kind == _CONTROL and not visible.fullmatch(token), **plain}
        for number, (token, kind) in enumerate(zip(tokens, types, strict=True))
        if kind in (_CONTROL, _USER_DEFINED) and token
    ]


def _merges(keys: Keys, vocabulary: dict[str, int]) -> list[tuple[str, str]]:
    pairs = [merge.partition(" ")[::2] for merge in keys.items(_MERGES, str)]
    for left, right in pairs:
        if not (left in vocabulary and right in vocabulary and left + right in vocabulary):
            raise damaged(keys.model.name, f"its tokenizer merges {quoted(left)} and {quoted(right)} into no token")
    return pairs


def _bos_first(token: str, number: int) -> _Json:
    bos = {"SpecialToken": {"id": token, "type_id": 0}}
    first, second = ({"Sequence": {"id": name, "type_id": 0}} for name in "AB")
    return {
        "type": "TemplateProcessing",
        "single": [bos, first],
        "pair": [bos, first, bos, second],
        "special_tokens": {token: {"id": token, "ids": [number], "tokens": [token]}},
    }


def _templates(model: Model) -> str | list[dict[str, str]] | None:
    """A template is a stranger's text. It names no file, and runs only in transformers' sandbox."""
    found = {
        key.removeprefix(_TEMPLATE).removeprefix(".") or "default": text
        for key in model.metadata
        if f"{key}.".startswith(f"{_TEMPLATE}.") and isinstance(text := model.metadata[key], str)
    }
    if found.keys() <= {"default"}:
        return found.get("default")
    return [{"name": name, "template": text} for name, text in found.items()]
