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
from sglang.srt.arg_groups.model_path_hook import check_gguf_file
from sglang.srt.arg_groups.overrides import declare_resolution, resolving_view
from sglang.srt.plugins.hook_registry import HookType

from lsg_engine.adapter.seams import Hook, attach
from lsg_engine.build import cache_directory

logger = logging.getLogger("lsg_engine")
_DECLARER = "lsg_gguf"
_ARGUMENTS = "sglang.srt.arg_groups"
_OLD_CONFIGS = "sglang.srt.utils.hf_transformers.config"  # SGLang 0.5.23's
_Changes = dict[str, str | None]
_Files = dict[str, dict[str, Any]]


def register() -> None:
    attach(
        "serve GGUF files",
        Hook(f"{_ARGUMENTS}.model_path_hook.resolve_hf_gguf_model_path", _resolve_paths, HookType.AROUND),
        Hook(f"{_ARGUMENTS}.validation_hook.check_server_args", _allow_a_quant_in_the_name, HookType.AROUND),
    )
    flattened: Any = pydoc.locate(f"{_OLD_CONFIGS}._GEMMA4_MODEL_TYPES")
    if flattened and "gemma4_text" not in flattened:
        attach(
            "serve Gemma-4 without its vision part",
            Hook(f"{_OLD_CONFIGS}.get_hf_text_config", _flatten_gemma, HookType.BEFORE),
            uses=[f"{_OLD_CONFIGS}._apply_gemma4_attention_overrides"],
        )


def _resolve_paths(stock: Callable[[Any], None], server_args: Any) -> None:
    """SGLang's own step then fetches the file of a repository that has only one, if no quant was named."""
    name = resolving_view(server_args).model_path
    _use_folders(server_args, name)
    stock(server_args)
    _use_folders(server_args, name)


def _use_folders(server_args: Any, served_name: str) -> None:
    given = resolving_view(server_args)
    if given.load_format == "expert_pack":  # SGLang's own reader of DeepSeek-V4 and Kimi-K3
        return
    try:
        changes = _model_changes(given, served_name) if _is_model(given.model_path) else {}
        changes |= _other_changes(given, changes.get("model_path"))
    except lsg_gguf.GgufError as error:
        raise SystemExit(f"error: {error}") from None
    if changes:
        declare_resolution(server_args, _DECLARER, **changes)


def _model_changes(given: Any, served_name: str) -> _Changes:
    own_tokenizer = given.tokenizer_path in (None, given.model_path)
    with_tokenizer = own_tokenizer and not given.skip_tokenizer_init
    folder = _model_folder(given.model_path, given.revision, given.download_dir, with_tokenizer)
    return {
        "model_path": folder,
        "served_model_name": given.served_model_name or served_name,
        **({"tokenizer_path": folder} if own_tokenizer else {}),
        **({"load_format": "auto"} if given.load_format == "gguf" else {}),
        **({"quantization": None} if given.quantization == "gguf" else {}),
    }


def _other_changes(given: Any, model_folder: str | None) -> _Changes:
    """A tokenizer or a draft model may come from a GGUF too."""
    changes: _Changes = {}
    if _is_model(tokenizer := given.tokenizer_path) and tokenizer != given.model_path:
        model = lsg_gguf.read_model(tokenizer, cache=given.download_dir)
        changes["tokenizer_path"] = _stored(lsg_gguf.tokenizer_files(model))
    if _is_model(draft := given.speculative_draft_model_path):
        revision = given.speculative_draft_model_revision
        same = draft == given.model_path and revision in (None, given.revision)
        folder = model_folder if same else _model_folder(draft, revision, given.download_dir, False, as_draft=True)
        changes["speculative_draft_model_path"] = folder
    return changes


def _is_model(name: str | None) -> bool:
    """A file is known by its content too. A folder may be named like a file, and remote stores are SGLang's."""
    if not name or "://" in name or os.path.isdir(name):
        return False
    return lsg_gguf.is_gguf(name) or (os.path.isfile(name) and check_gguf_file(name))


def _model_folder(
    name: str, revision: str | None, cache: str | None, with_tokenizer: bool, as_draft: bool = False
) -> str:
    """A model that cannot be served is refused by its header, before its weights are downloaded."""
    model = lsg_gguf.read_model(name, revision, cache=cache)
    if model.commit:
        _files_of(model, with_tokenizer, as_draft)
        logger.info("Downloading %s", name)
        model = lsg_gguf.read_model(lsg_gguf.download(name, revision, cache=cache))
    return _stored(_files_of(model, with_tokenizer, as_draft))


def _files_of(model: lsg_gguf.Model, with_tokenizer: bool, as_draft: bool) -> _Files:
    config = lsg_gguf.config_of(model, as_draft=as_draft)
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
