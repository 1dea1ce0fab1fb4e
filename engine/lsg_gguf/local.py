"""The files of a model on this host."""

import stat
from functools import partial
from pathlib import Path

from lsg_gguf.errors import GgufError, Unreachable
from lsg_gguf.header import Source
from lsg_gguf.names import shard_names


def local_sources(path: Path) -> list[Source]:
    """Links are followed only to find shards, since the hub's cache links each name to a file without one."""
    try:
        if not path.exists():
            raise Unreachable(f"{path} does not exist", "check the path")
        shards = _shards(path)
        if (len(shards) == 1 or not all(each.exists() for each in shards)) and len(_shards(path.resolve())) > 1:
            shards = _shards(path.resolve())
        check_complete(path, [each.name for each in shards if not each.exists()], len(shards))
        return [_source(each) for each in shards]
    except OSError as error:
        raise _unreadable(path, error) from None


def check_complete(model: object, missing: list[str], count: int) -> None:
    if missing:
        message = f"{model} lacks {len(missing)} of its {count} shards, such as {missing[0]}"
        raise GgufError(message, "all shards must be in one folder, under the names that they came with")


def _shards(path: Path) -> list[Path]:
    return [path.parent / name for name in shard_names(path.name)]


def _source(path: Path) -> Source:
    if not stat.S_ISREG((status := path.stat()).st_mode):
        raise GgufError(f"{path} is not a file", "name the .gguf file, or its first shard")
    return Source(path, status.st_size, partial(read_bytes, path))


def read_bytes(path: Path, offset: int, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(count)
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: OSError) -> GgufError:
    return Unreachable(f"cannot read {path}: {error.strerror}")
