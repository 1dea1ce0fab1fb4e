"""owner/repo:QUANT, through commands in processes of their own, since huggingface_hub reads its variables once."""

import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from lsgctl.errors import LsgctlError
from lsgctl.recipe import load
from lsgctl.serve.launching.hub_cache import Download
from lsgctl.serve.preflight.model_files import check_model
from tests.support.gguf_headers import qwen3, write_gguf
from tests.support.mock_hub import commit_of, hub_in_use
from tests.support.serving import lsgctl

NAME = "org/m-GGUF:Q4_K_M"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The repository's files, and the list of those that the hub has sent whole."""
    small = {"layers": 1, "experts": 2, "vocabulary": 32}
    paths = write_gguf(tmp_path / "hub/Q4_K_M/m-Q4_K_M.gguf", *qwen3(**small), shards=2)
    paths += write_gguf(tmp_path / "hub/m-Q2_K.gguf", *qwen3(**small, kind="Q2_K"))
    files = {str(each.relative_to(tmp_path / "hub")): each.read_bytes() for each in paths}
    with hub_in_use({"org/m-GGUF": files}, tmp_path, monkeypatch) as sent:
        yield files, sent


@pytest.mark.slow
def test_a_quant_is_sized_without_its_weights_and_lint_remembers_it(hub, write):
    made = lsgctl("new", NAME, "--hardware", "1x4090")
    assert (f"path: {NAME}\n" in made.stdout, hub[1]) == (True, []), made.stderr
    recipe = write(f"model: {{path: '{NAME}'}}")
    assert "this model has 2 shards" in lsgctl("lint", recipe, HF_HUB_OFFLINE="1").stdout
    assert "org/m-GGUF:Q2_K (" in lsgctl("fit", "org/m-GGUF", "--hardware", "1x4090").stderr
    assert "its quants are Q2_K, Q4_K_M" in lsgctl("fit", "org/m-GGUF:Q8_0", "--hardware", "1x4090").stderr


@pytest.mark.slow
def test_a_download_needs_room_for_that_quant_and_gives_the_lock_its_commit(hub, write, monkeypatch):
    size = sum(len(content) for name, content in hub[0].items() if "Q4_K_M" in name)
    recipe = load(write(f"engine: hybrid\nmodel: {{path: '{NAME}'}}\nargs: {{download-dir: {Path.cwd()}/own}}"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))
    download = check_model(recipe, sys.executable, os.environ)
    assert download[:3] == (Path.cwd() / "own/models--org--m-GGUF", commit_of(hub[0]), pytest.approx(size / 1e9))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size // 2))
    with pytest.raises(LsgctlError, match=r"takes 16 MB, and the disk of .*/own has 8 MB free"):
        check_model(recipe, sys.executable, os.environ)


def test_progress_leaves_out_the_other_quants_in_the_cache(tmp_path):
    (tmp_path / "blobs").mkdir()
    (tmp_path / "blobs/other").write_bytes(b"x" * 100)
    download = Download.beside_others(tmp_path, "commit", 1)
    (tmp_path / "blobs/first").write_bytes(b"x" * 10)
    (tmp_path / "blobs/second.incomplete").write_bytes(b"x")
    assert download.bytes_done(since=0) == 11
