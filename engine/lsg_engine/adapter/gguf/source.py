"""Points SGLang at a folder with a GGUF model's config and tokenizer, so that none of its own GGUF code runs."""

import hashlib
import json
import logging
import os
import pydoc
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import lsg_gguf
from sglang.srt.arg_groups.overrides import declare_resolution, resolving_view
from sglang.srt.plugins.hook_registry import HookType

from lsg_engine.adapter.seams import Hook, attach
from lsg_engine.build import cache_directory

logger = logging.getLogger("lsg_engine")
_DECLARER = "lsg_gguf"
_ARGUMENTS = "sglang.srt.arg_groups"
_OLD_CONFIGS = "sglang.srt.utils.hf_transformers.config"  # SGLang 0.5.23's
_Files = dict[str, dict[str, Any]]


def register() -> None:
    attach(
        "serve GGUF files",
        Hook(f"{_ARGUMENTS}.model_path_hook.resolve_hf_gguf_model_path", _resolve_paths, HookType.BEFORE),
        Hook(f"{_ARGUMENTS}.validation_hook.check_server_args", _allow_a_quant_in_the_name, HookType.AROUND),
    )
    if "gemma4_text" not in (pydoc.locate(f"{_OLD_CONFIGS}._GEMMA4_MODEL_TYPES") or ["gemma4_text"]):  # type: ignore[operator]
        attach(
            "serve Gemma-4 without its vision part",
            Hook(f"{_OLD_CONFIGS}.get_hf_text_config", _flatten_gemma, HookType.BEFORE),
            uses=[f"{_OLD_CONFIGS}._apply_gemma4_attention_overrides"],
        )


def _resolve_paths(server_args: Any) -> None:
    try:
        changes = _changes(resolving_view(server_args))
    except lsg_gguf.GgufError as error:
        raise SystemExit(f"error: {error}") from None
    if changes:
        declare_resolution(server_args, _DECLARER, **changes)


def _changes(given: Any) -> dict[str, str | None]:
    """The arguments that name a GGUF model, each with the folder that stands for the model."""
    if given.load_format == "expert_pack":  # SGLang's own reader of DeepSeek-V4 and Kimi-K3
        return {}
    changes: dict[str, str | None] = {}
    name, draft, tokenizer = given.model_path, given.speculative_draft_model_path, given.tokenizer_path
    if _is_model(name):
        own_tokenizer = tokenizer in (None, name)
        folder = _model_folder(
            name, given.revision, given.download_dir, own_tokenizer and not given.skip_tokenizer_init
        )
        changes |= {"model_path": folder, "served_model_name": given.served_model_name or name}
        changes |= {"tokenizer_path": folder} if own_tokenizer else {}
        changes |= {"load_format": "auto"} if given.load_format == "gguf" else {}
        changes |= {"quantization": None} if given.quantization == "gguf" else {}
    if _is_model(tokenizer) and tokenizer != name:
        model = lsg_gguf.read_model(tokenizer, cache=given.download_dir)
        changes["tokenizer_path"] = _stored(lsg_gguf.tokenizer_files(model))
    if _is_model(draft):
        revision = given.speculative_draft_model_revision
        same = draft == name and revision in (None, given.revision)
        folder = changes["model_path"] if same else _model_folder(draft, revision, given.download_dir, False)
        changes["speculative_draft_model_path"] = folder
    return changes


def _is_model(name: str | None) -> bool:
    """A folder may be named like a GGUF file, and SGLang's remote stores have their own readers."""
    return bool(name and lsg_gguf.is_gguf(name) and "://" not in name and not os.path.isdir(name))


def _model_folder(name: str, revision: str | None, cache: str | None, with_tokenizer: bool) -> str:
    """A model that cannot be served is refused by its header, before its weights are downloaded."""
    model = lsg_gguf.read_model(name, revision, cache=cache)
    if model.commit:
        _files_of(model, with_tokenizer)
        logger.info("Downloading %s", name)
        model = lsg_gguf.read_model(lsg_gguf.download(name, revision, cache=cache))
    return _stored(_files_of(model, with_tokenizer))


def _files_of(model: lsg_gguf.Model, with_tokenizer: bool) -> _Files:
    config = lsg_gguf.config_of(model)
    lsg_gguf.check_types(model)
    quantization = {"quant_method": "lsg_gguf", "files": [str(file) for file in model.files]}
    return {
        "config.json": config | {"quantization_config": quantization},
        "generation_config.json": lsg_gguf.generation_config_of(model),
        **(lsg_gguf.tokenizer_files(model) if with_tokenizer else {}),
    }


def _stored(files: _Files) -> str:
    """A folder in the engine's cache, named by its content. Each file is replaced whole, as servers may share it."""
    contents = {
        name: json.dumps(content, ensure_ascii=name == "config.json").encode() for name, content in files.items()
    }
    folder = cache_directory().absolute() / "gguf" / hashlib.sha256(b"".join(contents.values())).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            _write(folder / name, content)
    except OSError as error:
        message = f"cannot write the model's config and tokenizer to {folder}: {error.strerror}"
        raise lsg_gguf.GgufError(message, "XDG_CACHE_HOME chooses another place") from None
    return str(folder)


def _write(path: Path, content: bytes) -> None:
    if path.exists() and path.read_bytes() == content:
        return
    partial = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _allow_a_quant_in_the_name(check: Callable[[Any], None], server_args: Any) -> None:
    """SGLang's check keeps the colon for LoRA adapters, though its endpoints take a served name that has one."""
    name = resolving_view(server_args).served_model_name
    if not (name and ":" in name and lsg_gguf.is_gguf(name)):
        return check(server_args)
    declare_resolution(server_args, _DECLARER, served_model_name=name.replace(":", "-"))
    try:
        return check(server_args)
    finally:
        declare_resolution(server_args, _DECLARER, served_model_name=name)


def _flatten_gemma(config: Any) -> None:
    """SGLang 0.5.23 tells Gemma's two kinds of heads apart only in a config that has a vision part."""
    if getattr(config, "model_type", None) == "gemma4_text" and not hasattr(config, "swa_head_dim"):
        from sglang.srt.utils.hf_transformers.config import _apply_gemma4_attention_overrides

        _apply_gemma4_attention_overrides(SimpleNamespace(text_config=config))
