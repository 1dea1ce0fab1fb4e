"""Hub models, through commands in processes of their own, since huggingface_hub reads its variables once."""

import json

import pytest

from lsgctl.serve.network import free_port
from tests.support.checkpoints import REAL, small_files
from tests.support.mock_hub import mock_hub
from tests.support.serving import lsgctl

pytestmark = pytest.mark.slow
MODELS = {
    "org/small": small_files(),
    "org/gated": small_files(),
    "org/huge": REAL["DeepSeek-R1"],
    "org/gguf": {"model-Q4_K_M.gguf": b"GGUF", "config.json": {}},
    "org/empty": {"README.md": b""},
}
ON_A_4090 = "engine: hybrid\nmodel: {path: org/huge}\nhardware: 1x4090"


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The files that the hub has sent whole."""
    with mock_hub(MODELS, gated=["org/gated"]) as (url, sent):
        variables = {"HF_ENDPOINT": url, "HF_HOME": tmp_path / "hf", "XDG_CACHE_HOME": tmp_path / "cache"}
        for name, value in (variables | {"no_proxy": "127.0.0.1", "HF_HUB_ETAG_TIMEOUT": 10}).items():
            monkeypatch.setenv(name, str(value))
        for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield sent


def test_new_reads_exact_sizes_without_the_weights_and_remembers_them(hub):
    first = lsgctl("new", "org/small", "--hardware", "1x4090")
    assert "weights_gb: 2.1354e-05\n  experts_gb: 2.03e-05\n  draft_gb: 5e-08\n" in first.stdout, first.stderr
    assert sorted(hub) == ["config.json", "model.safetensors.index.json"]
    assert lsgctl("new", "org/small", "--hardware", "1x4090", HF_HUB_OFFLINE="1").stdout == first.stdout


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("org/gated", "is gated"),
        ("org/missing", "the hub has no such model"),
        ("org/gguf", "GGUF format"),
        ("org/empty", "has no config.json"),
    ],
)
def test_a_model_that_the_hub_does_not_give_gets_one_message(hub, model, cause):
    done = lsgctl("serve", "--model", model)
    assert (done.returncode, done.stdout, done.stderr.count("error:")) == (1, "", 1)
    assert cause in done.stderr
    assert len(done.stderr.splitlines()) <= 2


def test_a_hub_out_of_reach_gets_one_message_unless_the_library_knows_the_model(hub):
    nowhere = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    done = lsgctl("serve", "--model", "org/small", **nowhere)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 2)
    assert "cannot read org/small from the hub" in done.stderr
    assert "weights_gb: 61.1" in lsgctl("new", "Qwen/Qwen3-30B-A3B", "--hardware", "1x4090", **nowhere).stdout


def test_lint_stays_offline_and_serve_lints_again_with_what_it_fetched(hub, write):
    recipe = write(ON_A_4090)
    assert (lsgctl("lint", "--strict", recipe).returncode, hub) == (0, [])
    assert "[cannot-fit-memory]" in lsgctl("serve", recipe).stderr
    assert hub == ["config.json"]
    assert lsgctl("lint", recipe).returncode == 1


def test_fit_gives_a_verdict_or_says_that_it_has_none(hub, write):
    def verdict(**env):
        return json.loads(lsgctl("fit", write(ON_A_4090), "--format", "json", **env).stdout)["verdict"]

    assert verdict(HF_HUB_OFFLINE="1") == "not known"
    assert verdict() == "does not fit"
