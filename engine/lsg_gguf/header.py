"""Parses the header of one GGUF file. The `gguf` package needs numpy and the whole file, and takes seconds."""

import struct
from collections.abc import Callable, Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from lsg_gguf.errors import GgufError, damaged, quoted
from lsg_gguf.tensor_types import TensorType, check_numbers, tensor_types

_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_TEXT, _ARRAY = 8, 9
_VERSIONS = (2, 3)
_LENGTH = struct.Struct("<Q")
_FIRST_READ, _LARGEST_READ = 2**16, 2**22
# Far above any real file, whose header has up to 20 MiB.
_LARGEST_HEADER, _MOST_ENTRIES, _MOST_ITEMS, _MOST_AXES = 2**27, 2**18, 2**23, 4
_OTHER_FILES = {
    b"vers": ("is a Git LFS pointer, and not the model", "fetch the model with `git lfs pull` or `hf download`"),
    **dict.fromkeys(
        (b"lmgg", b"fmgg", b"tjgg"), ("is in GGML's format, which came before GGUF", "download the model as GGUF")
    ),
}


class Source(NamedTuple):
    """A file here or on the hub. `read` takes an offset and a count of bytes."""

    path: Path
    size: int
    read: Callable[[int, int], bytes]


class Tensor(NamedTuple):
    """`shape` is in torch's order, and `offset` counts from the start of `file`."""

    name: str
    type: TensorType
    shape: tuple[int, ...]
    file: Path
    offset: int
    nbytes: int


class _Cursor:
    """Walks through a file, and fetches little more than it passes."""

    def __init__(self, source: Source) -> None:
        self.source, self.data, self.at = source, bytearray(), 0

    def fetch_to(self, end: int) -> None:
        if end > _LARGEST_HEADER:
            raise damaged(self.source.path, "its header has an impossible length")
        while (held := len(self.data)) < end:
            count = min(max(end - held, _FIRST_READ, min(3 * held, _LARGEST_READ)), self.source.size - held)
            if end > self.source.size or not (more := self.source.read(held, count)):
                raise _truncated(self.source, "and ends within its header")
            self.data += more

    def take(self, count: int) -> bytearray:
        self.fetch_to(end := self.at + count)
        start, self.at = self.at, end
        return self.data[start:end]

    def numbers(self, code: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{code}", self.take(struct.calcsize(f"<{code}")))

    def text(self) -> str:
        return self.take(*self.numbers("Q")).decode(errors="replace")

    def skip_texts(self, count: int) -> None:
        data, at, length_at = self.data, self.at, _LENGTH.unpack_from
        for _ in range(count):
            if at + 8 > len(data):
                self.fetch_to(at + 8)
            at += 8 + length_at(data, at)[0]
        self.fetch_to(at)
        self.at = at


class _Array(NamedTuple):
    start: int
    kind: int
    length: int


class Metadata(Mapping[str, Any]):
    """A file's keys and values. An array is decoded when it is asked for, since a tokenizer's are large."""

    def __init__(self, cursor: _Cursor, count: int) -> None:
        self._data = cursor.data
        self._values = {cursor.text(): _value(cursor) for _ in range(count)}
        if len(self._values) < count:
            raise damaged(cursor.source.path, "its header repeats a key")

    def __getitem__(self, key: str) -> Any:
        if not isinstance(value := self._values[key], _Array):
            return value
        at, kind, length = value
        if kind != _TEXT:
            return list(struct.unpack_from(f"<{length}{_NUMBERS[kind]}", self._data, at))
        texts = []
        for _ in range(length):
            start, at = at + 8, at + 8 + _LENGTH.unpack_from(self._data, at)[0]
            texts.append(self._data[start:at].decode(errors="replace"))
        return texts

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)


def read_header(source: Source) -> tuple[Metadata, list[Tensor]]:
    cursor = _Cursor(source)
    _check_start(cursor)
    tensor_count, key_count = cursor.numbers("QQ")
    if max(tensor_count, key_count) > _MOST_ENTRIES:
        raise damaged(source.path, f"its header claims {tensor_count:,} tensors and {key_count:,} keys")
    metadata = Metadata(cursor, key_count)
    entries = [_entry(cursor) for _ in range(tensor_count)]
    check_numbers(source.path, {number for _, _, number, _ in entries})
    alignment = metadata.get("general.alignment", 32)
    if not isinstance(alignment, int) or alignment < 1 or alignment.bit_count() != 1:
        raise damaged(source.path, f"its alignment is {quoted(alignment)}, and not a power of two")
    start = cursor.at + -cursor.at % alignment
    tensors = []
    for name, shape, number, offset in entries:
        kind = tensor_types()[number]
        if shape[-1] % kind.block_weights or offset % alignment:
            raise damaged(source.path, f"the tensor {quoted(name)} has an impossible shape or place")
        nbytes = prod(shape) // kind.block_weights * kind.block_bytes
        tensors.append(Tensor(name, kind, shape, source.path, start + offset, nbytes))
    _check_places(source, tensors)
    return metadata, tensors


def _check_start(cursor: _Cursor) -> None:
    path = cursor.source.path
    if (magic := bytes(cursor.take(4))) != b"GGUF":
        cause, hint = _OTHER_FILES.get(magic, ("is not a GGUF file", "check that its download ended well"))
        raise GgufError(f"{path} {cause}", hint)
    raw = cursor.take(4)
    if int.from_bytes(raw, "big") in _VERSIONS:
        raise GgufError(f"{path} is for big-endian machines", "download the usual, little-endian file")
    if (version := int.from_bytes(raw, "little")) not in _VERSIONS:
        hint = "download or convert the model again"
        raise GgufError(f"{path} has version {version} of GGUF, and only versions 2 and 3 can be read", hint)


def _value(cursor: _Cursor) -> Any:
    (kind,) = cursor.numbers("I")
    if kind == _TEXT:
        return cursor.text()
    if kind in _NUMBERS:
        return cursor.numbers(_NUMBERS[kind])[0]
    if kind == _ARRAY:
        kind, length = cursor.numbers("IQ")
        if length > _MOST_ITEMS:
            raise damaged(cursor.source.path, f"its header claims an array of {length:,} items")
        array = _Array(cursor.at, kind, length)
        if kind == _TEXT:
            cursor.skip_texts(length)
            return array
        if kind in _NUMBERS:
            cursor.take(length * struct.calcsize(f"<{_NUMBERS[kind]}"))
            return array
    raise damaged(cursor.source.path, f"its header has a value of the unknown kind {kind}")


def _entry(cursor: _Cursor) -> tuple[str, tuple[int, ...], int, int]:
    """A tensor's name, shape, type number and offset."""
    name, (axes,) = cursor.text(), cursor.numbers("I")
    if axes > _MOST_AXES:
        raise damaged(cursor.source.path, f"the tensor {quoted(name)} claims {axes:,} axes")
    *sizes, number, offset = cursor.numbers(f"{axes}QIQ")
    return name, tuple(reversed(sizes)) or (1,), number, offset


def _check_places(source: Source, tensors: list[Tensor]) -> None:
    end = 0
    for tensor in sorted(tensors, key=lambda each: (each.offset, each.nbytes)):
        if tensor.offset < end:
            raise damaged(source.path, f"the tensor {quoted(tensor.name)} overlaps another")
        end = tensor.offset + tensor.nbytes
    if end > source.size:
        raise _truncated(source, f"but its tensors need {end:,}")


def _truncated(source: Source, detail: str) -> GgufError:
    return GgufError(f"{source.path} is truncated: it has {source.size:,} bytes, {detail}", "download the file again")
