"""Checks that the model is here and whole, or on the hub with room for it here."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from lsgctl.amounts import GB, part_of_size
from lsgctl.checkpoint.folder import require_no_gguf, require_sound_snapshot, require_whole
from lsgctl.checkpoint.gguf import read_gguf
from lsgctl.checkpoint.gguf_facts import is_gguf
from lsgctl.checkpoint.known import is_hub_id
from lsgctl.checkpoint.revisions import commit_in, is_offline
from lsgctl.errors import LsgctlError
from lsgctl.recipe import Recipe
from lsgctl.serve.launching.hub_cache import Download
from lsgctl.serve.preflight.installation import probe

# With any other --load-format, the server makes its weights up or takes them from elsewhere.
_FORMATS_THAT_READ_THE_FOLDER = ("auto", "safetensors")
_WEIGHT_FILES = ("*.safetensors", "*.bin", "*.pt")


def check_model(recipe: Recipe, python: str, env: Mapping[str, str]) -> Download | None:
    """Raises unless the model is here, whole, or on the hub. For a hub model, returns its place in the hub's cache."""
    path, location = recipe.model.path, recipe.locate("args.model-path")
    if _reads_a_folder(recipe):
        require_no_gguf(Path(path))
        require_whole(Path(path))
    if "://" in path or recipe.role == "router" or env.get("SGLANG_USE_MODELSCOPE"):
        return None
    if os.path.exists(path):
        if is_gguf(path):
            read_gguf(path)
        return None
    if not is_hub_id(path):
        what = "file" if is_gguf(path) else "folder"
        hint = f"give its {what} under `models` in the site file, or with --set model.path={what.upper()}"
        hint = "no shell expands the ~, so write the whole path" if path.startswith("~") else hint
        raise LsgctlError(f"the model {what} {path} does not exist", location, hint)
    return (_check_quant if is_gguf(path) else _check_repository)(recipe, python, env)


def require_weights(recipe: Recipe) -> None:
    """Raises if the server would look for weights in a folder that has none."""
    folder = Path(recipe.model.path)
    if _reads_a_folder(recipe) and not any(file for pattern in _WEIGHT_FILES for file in folder.glob(pattern)):
        raise LsgctlError(
            f"{folder} has a config but no weights", hint="download them, or name the model by its hub id"
        )


def _check_repository(recipe: Recipe, python: str, env: Mapping[str, str]) -> Download | None:
    path, revision = recipe.model.path, recipe.text("args.revision")
    answer = probe(python, env, "model", path, *filter(None, [revision]))
    if "config" in answer:
        if recipe.text("args.load-format", "auto") in _FORMATS_THAT_READ_THE_FOLDER:
            require_sound_snapshot(_snapshot(recipe, Path(answer["config"]).parent), not is_offline(env))
        folder = Path(answer["config"]).parents[2]
        return Download(folder, commit_in(folder / "refs" / (revision or "main")), recipe.model.weights_gb)
    if "error" not in answer or answer["error"] in ("EntryNotFoundError", "RemoteEntryNotFoundError"):
        return None  # Some formats have no config.json.
    raise LsgctlError(
        f"the model {path} is not a local folder, and the hub does not give it: {answer['detail'][:200]}",
        recipe.locate("args.model-path"),
        "check its name and the network; a gated or private model needs HF_TOKEN",
    )


def _check_quant(recipe: Recipe, python: str, env: Mapping[str, str]) -> Download | None:
    """The engine's interpreter is asked, since the recipe may give it another cache or another token."""
    path, location = recipe.model.path, recipe.locate("args.model-path")
    answer = probe(
        python, env, "gguf", path, *(recipe.text(f"args.{each}") or "" for each in ("revision", "download-dir"))
    )
    if "error" in answer:
        raise LsgctlError(answer["error"], location, answer["hint"])
    if not answer:
        return None
    folder, sizes = Path(answer["folder"]), answer["sizes"]
    missing = sum(size for name, size in sizes.items() if not (folder / "snapshots" / answer["commit"] / name).exists())
    disk = next(each for each in (folder, *folder.parents) if each.exists())
    if missing > (free := shutil.disk_usage(disk).free):
        needed, left = (part_of_size(size / GB, None) for size in (missing, free))
        message = f"downloading {path} takes {needed}, and the disk of {folder.parent} has {left} free"
        raise LsgctlError(message, location, "free some space, or move the hub's cache with HF_HUB_CACHE")
    return Download.beside_others(folder, answer["commit"], missing / GB)


def _snapshot(recipe: Recipe, in_cache: Path) -> Path:
    """The snapshot that has the weights. With --download-dir, only the config is in the hub's own cache."""
    folder = recipe.text("args.download-dir")
    return Path(folder, *in_cache.parts[-3:]) if folder else in_cache


def _reads_a_folder(recipe: Recipe) -> bool:
    is_plain = recipe.text("args.load-format", "auto") in _FORMATS_THAT_READ_THE_FOLDER
    return is_plain and recipe.role != "router" and os.path.isdir(recipe.model.path)
