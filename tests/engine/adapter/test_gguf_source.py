"""What SGLang's arguments become when they name a GGUF model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from lsg_engine.adapter.gguf import source
from sglang.srt.arg_groups.overrides import declare_resolution, resolving_view
from sglang.srt.server_args import ServerArgs
from tokenizers import Tokenizer

from lsgctl.serve.network import free_port
from tests.support.gguf_models import FAMILIES, small_model, split
from tests.support.gguf_smallest import TENSORS, write_gguf
from tests.support.gguf_tokenizers import TEXTS
from tests.support.mock_hub import mock_hub
from tests.support.serving import eventually, fetch


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return str(write_gguf(Path("my models/m.gguf"), split_max_tensors=2))


def resolved(model, stock=lambda _: None, **arguments):
    source._resolve_paths(stock, server_args := ServerArgs(model_path=model, **arguments))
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


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
def test_sglang_keeps_the_files_tokenizer_beside_each_familys_config(file, family):
    """transformers may choose a tokenizer's class by the config, and that class would cut words in its own way."""
    from sglang.srt.managers.detokenizer_manager import get_tokenizer  # The releases define it in different modules.

    folder = Path(resolved(str(small_model(family).gguf)).model_path)
    loaded, written = get_tokenizer(str(folder)), Tokenizer.from_file(str(folder / "tokenizer.json"))
    for text in (*TEXTS, "<|im_start|>a<|im_end|>"):
        assert loaded.encode(text) == (ids := written.encode(text).ids)
        assert loaded.decode(ids) == written.decode(ids, skip_special_tokens=False)
    chat = loaded.apply_chat_template([{"role": "user", "content": "a"}], tokenize=False)
    assert (chat, loaded.eos_token) == ("<|im_start|>user\na<|im_end|>", "<|im_end|>")


def test_the_users_own_tokenizer_and_name_are_kept(file):
    bare = str(write_gguf(Path("bare.gguf"), {"tokenizer.ggml.model": "none"}))
    args = resolved(bare, tokenizer_path="o/r", served_model_name="mine")
    assert (args.tokenizer_path, args.served_model_name) == ("o/r", "mine")
    assert Path(resolved(bare, tokenizer_path=file).tokenizer_path, "tokenizer.json").exists()
    assert Path(resolved(bare, skip_tokenizer_init=True).model_path, "config.json").exists()
    with pytest.raises(SystemExit, match=r"^error: bare\.gguf has no tokenizer"):
        resolved(bare)


def test_a_gguf_that_its_name_does_not_tell_is_kept_from_sglangs_loader_too(file):
    blob = str(write_gguf(Path("blobs/sha256-00")))
    assert Path(resolved(blob).model_path, "config.json").exists()
    args = resolved("o/r", stock=lambda args: declare_resolution(args, "test", model_path=file))
    assert (args.model_path, args.served_model_name) == (resolved(file).model_path, "o/r")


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


@pytest.mark.long
@pytest.mark.server
def test_sglang_alone_serves_a_quant_from_the_hub_under_its_name(tmp_path):
    shards = split(small_model("granite").quantised("Q4_K_M"), tmp_path)
    files = {f"Q4_K_M/{each.name}": each.read_bytes() for each in shards} | {"m-Q8_0.gguf": b""}
    name, port, log = "o/r:Q4_K_M", free_port(), tmp_path / "log"
    sizes = "--max-total-tokens", "256", "--context-length", "128"
    command = [sys.executable, "-m", "sglang.launch_server", "--model-path", name, "--device", "cpu", *sizes]
    with mock_hub({"o/r": files}) as (url, sent), log.open("w") as output:
        env = {"HF_ENDPOINT": url, "HF_HUB_CACHE": str(tmp_path / "hub"), "no_proxy": "127.0.0.1"}
        env |= {"LSG_ENGINE": "hybrid", "LK_MOE_HYBRID_ENABLED": "1", "LK_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
        env |= {"SGLANG_HOST_IP": "127.0.0.1", "GLOO_SOCKET_IFNAME": "lo", "LSGCTL_SUPERVISED": "1"}
        server = subprocess.Popen([*command, "--port", str(port)], env=os.environ | env, stdout=output, stderr=output)
        try:
            eventually(lambda: "ready to roll" in log.read_text() or server.poll() is not None, 600)
            assert server.poll() is None, log.read_text()
            chat = {"model": name, "messages": [{"role": "user", "content": "Hello"}], "max_tokens": 4}
            answer = json.loads(fetch(f"http://127.0.0.1:{port}/v1/chat/completions", chat | {"ignore_eos": True}))
            listed = json.loads(fetch(f"http://127.0.0.1:{port}/v1/models"))
        finally:
            server.terminate()
            server.wait()
    assert (answer["usage"]["completion_tokens"], listed["data"][0]["id"]) == (4, name)
    assert sent == [f"Q4_K_M/{each.name}" for each in shards]
