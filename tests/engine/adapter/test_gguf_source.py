"""What SGLang's arguments become when they name a GGUF model."""

import json
from pathlib import Path

import pytest
from lsg_engine.adapter.gguf import source
from sglang.srt.arg_groups.overrides import resolving_view
from sglang.srt.server_args import ServerArgs

from tests.support.gguf_smallest import TENSORS, write_gguf


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return str(write_gguf(Path("my models/m.gguf"), split_max_tensors=2))


def resolved(model, **arguments):
    source._resolve_paths(server_args := ServerArgs(model_path=model, **arguments))
    return resolving_view(server_args)


def test_a_folder_in_the_cache_stands_for_the_model(file, tmp_path):
    shards = sorted(tmp_path.glob("my models/*"))
    args = resolved(file, speculative_draft_model_path=file, load_format="gguf", quantization="gguf")
    folder = Path(args.model_path)
    assert folder.is_relative_to(tmp_path / "cache")
    assert args.tokenizer_path == args.speculative_draft_model_path == args.model_path
    assert (args.served_model_name, args.load_format, args.quantization) == (file, "auto", None)
    config = (folder / "config.json").read_bytes()
    assert json.loads(config)["quantization_config"] == {"quant_method": "lsg_gguf", "files": list(map(str, shards))}
    assert sorted(tmp_path.glob("my models/*")) == shards

    (folder / "config.json").write_text("")  # As a power cut leaves it.
    assert resolved(str(shards[1])).model_path == str(folder)
    assert (folder / "config.json").read_bytes() == config
    write_gguf(Path("my models/m.gguf"), {"context_length": 99}, split_max_tensors=2)
    assert resolved(file).model_path != str(folder)


def test_the_users_own_tokenizer_and_name_are_kept(file):
    bare = str(write_gguf(Path("bare.gguf"), {"tokenizer.ggml.model": "none"}))
    args = resolved(bare, tokenizer_path="o/r", served_model_name="mine")
    assert (args.tokenizer_path, args.served_model_name) == ("o/r", "mine")
    assert Path(resolved(bare, tokenizer_path=file).tokenizer_path, "tokenizer.json").exists()
    assert Path(resolved(bare, skip_tokenizer_init=True).model_path, "config.json").exists()
    with pytest.raises(SystemExit, match=r"^error: bare\.gguf has no tokenizer"):
        resolved(bare)


def test_other_models_are_left_to_sglang(file):
    Path("folder.gguf").mkdir()
    for name in "o/r", "folder.gguf", "s3://bucket/m.gguf":
        assert resolved(name).model_path == name
    assert resolved(file, load_format="expert_pack").model_path == file


def test_what_cannot_be_served_ends_the_start_with_one_line(file, monkeypatch):
    with pytest.raises(SystemExit, match=r"^error: t\.gguf has tensors of a type .*: TQ2_0;"):
        resolved(str(write_gguf(Path("t.gguf"), tensors=TENSORS | {"t": "TQ2_0"})))
    monkeypatch.setenv("XDG_CACHE_HOME", file)
    with pytest.raises(SystemExit, match=r"^error: cannot write .* XDG_CACHE_HOME"):
        resolved(file)
