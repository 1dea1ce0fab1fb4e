"""Headers and shards on this host, sound and damaged."""

import os
import random
import struct
from contextlib import suppress

import gguf
import lsg_gguf
import pytest
from lsg_gguf import GgufError, Unreachable, Unsupported, check_types, read_model
from lsg_gguf.tensor_types import tensor_types

from tests.support.gguf_smallest import TENSORS, write_gguf


@pytest.fixture
def file(tmp_path):
    return write_gguf(tmp_path / "m.gguf")


@pytest.fixture
def shards(tmp_path):
    write_gguf(tmp_path / "m.gguf", split_max_tensors=2, small_first_shard=True)
    return sorted(tmp_path.glob("*.gguf"))


def patch(file, after, skip, code, value):
    """Overwrites a number that lies `skip` bytes after a text."""
    content = bytearray(file.read_bytes())
    struct.pack_into(f"<{code}", content, content.index(after) + len(after) + skip, value)
    file.write_bytes(content)


def test_a_header_reads_as_the_gguf_package_reads_it(tmp_path):
    # The package has an outdated size for Q8_1, which no model is stored in.
    known = {each.name: each.name for each in gguf.GGML_QUANT_SIZES if each.name != "Q8_1"}
    path = tmp_path / "m.gguf"
    write_gguf(path, {"general.flags": [True, False]}, known)
    model, theirs = read_model(path), gguf.GGUFReader(path)
    assert dict(model.metadata) == {key: each.contents() for key, each in theirs.fields.items() if "GGUF." not in key}
    assert [(each.name, each.type.name, each.shape, each.offset, each.nbytes) for each in model.tensors.values()] == [
        (each.name, each.tensor_type.name, (7, 256), each.data_offset, each.n_bytes) for each in theirs.tensors
    ]
    assert {each.name for each in tensor_types().values()} >= set(known)


def test_any_shard_gives_the_whole_model(shards, tmp_path):
    (link := tmp_path / "link.gguf").symlink_to(shards[0])
    for given in (*shards, link):
        model = read_model(given)
        assert (model.files, model.architecture, lsg_gguf.download(given)) == (tuple(shards), "qwen3moe", shards[0])
        assert [each.file for each in model.tensors.values()] == [shards[1], shards[1], shards[2]]


def test_shards_that_are_missing_renamed_or_mixed_are_named(shards, tmp_path):
    shards[2].rename(renamed := tmp_path / "renamed.gguf")
    with pytest.raises(GgufError, match=r"lacks 1 of its 3 shards, such as m-00003-of-00003\.gguf"):
        read_model(shards[0])
    with pytest.raises(GgufError, match=r"is shard 3 of 3, .* must end in -00003-of-00003\.gguf"):
        read_model(renamed)
    write_gguf(tmp_path / "other/m.gguf", (), TENSORS | {"more": "F32"}, split_max_tensors=2, small_first_shard=True)
    (tmp_path / "other" / shards[2].name).rename(shards[2])
    with pytest.raises(GgufError, match="are not of one model"):
        read_model(shards[0])


def test_a_file_cut_anywhere_is_truncated(file):
    last = max(read_model(file).tensors.values(), key=lambda each: each.offset)
    for size in (last.offset + last.nbytes - 1, *range(last.offset, 0, -197), 3, 0):
        os.truncate(file, size)
        with pytest.raises(GgufError, match=f"is truncated: it has {size:,} bytes"):
            read_model(file)


@pytest.mark.parametrize(
    ("after", "skip", "code", "value", "cause"),
    [
        (b"GGUF", 0, "I", 1, "has version 1 of GGUF"),
        (b"GGUF", 0, "I", 4, "has version 4 of GGUF"),
        (b"GGUF", 4, "Q", 2**60, "is damaged: its header claims .* tensors"),
        (b"GGUF", 12, "Q", 2**60, "is damaged: its header claims .* keys"),
        (b"GGUF", 20, "Q", 2**63, "is damaged: its header has an impossible length"),
        (b"general.architecture", 0, "I", 77, "is damaged: .* unknown kind 77"),
        (b"ggml.tokens", 8, "Q", 2**40, "is damaged: .* an array of"),
        (b"ggml.tokens", 16, "Q", 2**64 - 1, "is damaged: its header has an impossible length"),
        (b"token_embd.weight", 0, "I", 2**31, "is damaged: the tensor 'token_embd.weight' claims .* axes"),
        (b"token_embd.weight", 4, "Q", 100, "is damaged: .* impossible shape"),
        (b"token_embd.weight", 12, "Q", 2**62, "is damaged: .* overlaps another"),
        (b"blk.1.attn_q.weight", 24, "Q", 2**40, "is truncated"),
        (b"token_embd.weight", 20, "I", 144, r"does not serve: IQ4_KS \(of ik_llama.cpp\)"),
        (b"token_embd.weight", 20, "I", 31, r"does not serve: Q4_0_4_4 \(of old releases"),
        (b"token_embd.weight", 20, "I", 999, r"does not serve: number 999"),
    ],
)
def test_a_wrong_number_gets_one_message(file, after, skip, code, value, cause):
    patch(file, after, skip, code, value)
    with pytest.raises(GgufError, match=cause):
        read_model(file)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version 1\noid sha256:00\nsize 12\n", "is a Git LFS pointer"),
        (b"<!DOCTYPE html>", "is not a GGUF file"),
        (bytes(4096), "is not a GGUF file"),
        (b"tjgg\3\0\0\0", "GGML's format"),
    ],
)
def test_another_kind_of_file_is_named(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(GgufError, match=cause):
        read_model(file)


def test_what_is_no_readable_file_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.gguf")
    (tmp_path / "folder.gguf").mkdir()
    (tmp_path / "loop.gguf").symlink_to("loop.gguf")
    write_gguf(tmp_path / "big.gguf", big_endian=True)
    for name, cause in {"pipe": "not a file", "folder": "not a file", "loop": "not exist", "big": "big-endian"}.items():
        with pytest.raises(GgufError, match=cause):
            read_model(tmp_path / f"{name}.gguf")
    with pytest.raises(Unreachable, match="does not exist"):
        read_model(tmp_path / "absent.gguf")


def test_each_type_without_a_format_is_named(file):
    check_types(read_model(file))
    write_gguf(file, tensors=TENSORS | {"a": "TQ1_0", "b": "I32"})
    with pytest.raises(Unsupported, match="does not serve: I32, TQ1_0;"):
        check_types(read_model(file))


@pytest.mark.slow
def test_no_changed_byte_of_a_header_gives_a_traceback(file):
    sound, draw = file.read_bytes(), random.Random(0)
    header, refused = min(each.offset for each in read_model(file).tensors.values()), 0
    for at in range(header):
        file.write_bytes(sound[:at] + bytes([draw.choice([0, 1, 4, 6, 7, 255])]) + sound[at + 1 :])
        refused += 1
        with suppress(GgufError):
            model = read_model(file)
            for step in lsg_gguf.config_of, lsg_gguf.generation_config_of, lsg_gguf.tokenizer_files:
                step(model)
            refused -= 1
    assert header / 2 < refused < header
