"""Reads a checkpoint's facts from its folder."""

import json
import os
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from lsgctl.checkpoint.config import config_of
from lsgctl.checkpoint.facts import CONFIG, PARAMS, Checkpoint, CheckpointError, FaultyCheckpoint, mapping
from lsgctl.checkpoint.layout import Layout, is_safetensors
from lsgctl.checkpoint.limits import LARGEST_JSON, MOST_TENSORS, require_parsable, tensor_sizes
from lsgctl.checkpoint.sizes import from_index, from_tensors, from_total
from lsgctl.files import parse_json, read_bytes

_FINISH = "finish the download; `hf download` resumes where it stopped"
_LFS_POINTER = b"version https://git-lfs"
_ZIP = b"PK"


def has_config(folder: str) -> bool:
    """Whether this is a checkpoint's folder."""
    return any(os.path.isfile(os.path.join(folder, name)) for name in (CONFIG, PARAMS))


def read_folder(folder: Path, sizes: bool = True) -> Checkpoint:
    """The checkpoint's facts. The headers give exact sizes if every shard is whole; failing that, the index a total.

    Without `sizes`, only the config is read, which is much faster. Raises CheckpointError if there is no sound config.
    """
    layout = _layout(folder)
    if not layout.config:
        inside = next(
            (file.parent for depth in ("snapshots/*", "*") for file in folder.glob(f"{depth}/{CONFIG}")), None
        )
        hint = "name the folder that holds a Hugging Face checkpoint" + (f", such as {inside}" if inside else "")
        raise CheckpointError(f"{folder} has no {CONFIG}", hint=hint)
    config = config_of({name: read_json(folder / name) for name in layout.config_files})
    return _measured(layout, config) if sizes else Checkpoint(config)


def require_no_gguf(folder: Path) -> None:
    """Raises if the folder has GGUF models and no other weights, since a server takes the file and not its folder."""
    if not _layout(folder).present:
        from lsgctl.checkpoint.gguf_choices import choices_in_folder, choose_one

        if choices := choices_in_folder(str(folder)):
            raise choose_one(str(folder), choices)


def require_whole(folder: Path, may_have_none: bool = False) -> None:
    """Raises if a shard is missing or cut short. With `may_have_none`, a folder without a single shard passes."""
    layout = _layout(folder)
    shards = _shards(layout)
    _require_own_index(layout, shards)
    if not may_have_none or any(os.path.exists(folder / shard) for shard in shards):
        _require(folder, shards, len(shards), _FINISH)


def require_sound_snapshot(folder: Path, may_download: bool) -> None:
    """As `require_whole`, in the hub's cache. A download fetches missing shards, but repairs no damaged shard."""
    shards = _shards(_layout(folder))
    present = [shard for shard in shards if os.path.exists(folder / shard)]
    _require(folder, present, len(shards), "fetch them again with `hf download --force-download`")
    if not may_download:
        _require(folder, shards, len(shards), f"the hub is offline for this server, so {_FINISH}")


def read_json(path: Path) -> dict[str, Any]:
    """One of a checkpoint's JSON files."""
    try:
        text = read_bytes(path, LARGEST_JSON + 1)
        require_parsable(len(text), text, str(path))
        value = parse_json(text)
    except OSError as error:
        raise CheckpointError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise CheckpointError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(value, dict):
        raise CheckpointError(f"{path} does not hold a JSON object")
    return value


def _layout(folder: Path) -> Layout:
    """A link whose target is gone counts, as it does for SGLang."""
    return Layout(str(folder), [path.name for path in folder.glob("*") if not os.path.isdir(path)])


def _index(layout: Layout) -> Mapping[str, Any]:
    path = Path(layout.path, layout.index_file)
    return read_json(path) if path.is_file() else {}


def _shards(layout: Layout) -> list[str]:
    path = Path(layout.path, CONFIG)
    index = _index(layout)
    return layout.shards(index, read_json(path) if index and path.is_file() else {})


def _measured(layout: Layout, config: Mapping[str, Any]) -> Checkpoint:
    folder, index = Path(layout.path), _index(layout)
    shards = layout.shards(index, config)
    _require_own_index(layout, shards)
    if all(map(is_safetensors, shards)):
        tensors = _all_tensors(folder, shards)
        return from_tensors(config, tensors) if tensors else from_index(config, index)
    files = [folder / shard for shard in shards]
    return from_total(config, all(map(_is_whole, files)) and sum(file.stat().st_size for file in files))


def _require_own_index(layout: Layout, shards: list[str]) -> None:
    if stale := layout.stale_index(shards):
        hint = f"if the index is left from another checkpoint, delete it; otherwise {_FINISH}"
        raise FaultyCheckpoint(stale, hint=hint)


def _require(folder: Path, shards: list[str], total: int, hint: str) -> None:
    if faulty := [shard for shard in shards if not _is_whole(folder / shard)]:
        named = ", ".join(faulty[:3]) + (", ..." if len(faulty) > 3 else "")
        fault = "missing or cut short"
        if all(_beginning(folder / shard) == _LFS_POINTER for shard in faulty):
            fault, hint = "only Git LFS pointers", "run `git lfs pull` in that folder"
        raise CheckpointError(f"{len(faulty)} of the {total} weight files in {folder} are {fault}: {named}", hint=hint)


def _is_whole(shard: Path) -> bool:
    """A PyTorch file is a zip archive, whose directory comes last, or in older checkpoints a bare pickle."""
    if is_safetensors(shard.name):
        return _tensors(shard) is not None
    beginning = _beginning(shard)
    return zipfile.is_zipfile(shard) if beginning.startswith(_ZIP) else beginning not in (b"", _LFS_POINTER)


def _beginning(shard: Path) -> bytes:
    try:
        return read_bytes(shard, len(_LFS_POINTER)) if shard.is_file() else b""
    except (OSError, ValueError):
        return b""


def _all_tensors(folder: Path, shards: list[str]) -> dict[str, int] | None:
    tensors: dict[str, int] = {}
    for shard in shards:
        if (own := _tensors(folder / shard)) is None:
            return None
        tensors |= own
        if len(tensors) > MOST_TENSORS:
            raise FaultyCheckpoint(f"{folder} has more than the limit of {MOST_TENSORS:,} tensors")
    return tensors


def _tensors(shard: Path) -> dict[str, int] | None:
    """Each tensor's bytes, or None unless the file is there and as long as its header says."""
    try:
        status = shard.stat()
        return _header(shard.absolute(), status.st_size, status.st_mtime_ns) if shard.is_file() else None
    except (OSError, ValueError):
        return None


@lru_cache(maxsize=512)
def _header(shard: Path, size: int, _changed: int) -> dict[str, int] | None:
    """Each tensor's bytes. The header is read by hand, since the safetensors package needs numpy or torch."""
    name = f"the header of {shard}"
    with shard.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if size < 8 + length:
            return None
        text = file.read(length if length <= LARGEST_JSON else 0)
    require_parsable(length, text, name)
    try:
        header = json.loads(text)
    except (ValueError, RecursionError):
        header = None
    if not isinstance(header, dict):
        raise FaultyCheckpoint(f"{name} is damaged: it is no JSON object", hint="download the file again")
    spans = {key: mapping(entry).get("data_offsets") for key, entry in header.items() if key != "__metadata__"}
    sizes = tensor_sizes(spans, [key for key in spans if mapping(header[key]).get("dtype") == "F32"], name)
    last = max((span[1] for span in spans.values() if span), default=0)
    return sizes if size >= 8 + length + last else None
