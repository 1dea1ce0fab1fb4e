"""Each export gives a server the files of its GGUF."""

import os

import pytest
import yaml

from lsgctl.deploy.caches import CACHE_VARIABLES
from tests.support.gguf_headers import qwen3, write_gguf


@pytest.fixture
def exported(cli, write, monkeypatch):
    for name in CACHE_VARIABLES:
        monkeypatch.delenv(name, raising=False)

    def export(path, target, more=""):
        recipe = write(f"engine: hybrid@0.5.23\nmodel: {{path: '{path}'}}\nhardware: 1x4090\n{more}")
        result = cli("export", recipe, "--to", target)
        assert result.status == 0, result.err
        return result.out

    return export


@pytest.mark.parametrize("target", ["docker", "compose", "k8s", "slurm", "systemd"])
def test_every_shard_is_mounted_and_nothing_beside_it(exported, target):
    text = exported("/m/x-00001-of-00003.gguf", target, "image: lsgctl-engine:0.5.23")
    assert all(f"/m/x-0000{number}-of-00003.gguf" in text for number in (2, 3))
    assert "/m:" not in text and "/m\n" not in text


def test_a_link_is_mounted_under_its_own_name_since_the_host_follows_it(exported, tmp_path):
    write_gguf(tmp_path / "blob", *qwen3(2))
    (tmp_path / "x.gguf").symlink_to("blob")
    (service,) = yaml.safe_load(exported("x.gguf", "compose"))["services"].values()
    assert str(tmp_path / "x.gguf") in str(service["volumes"])
    assert service["working_dir"] == os.getcwd()


@pytest.mark.parametrize(("path", "claim"), [("org/Big-80B-GGUF:Q4_K_M", "86Gi"), ("/m/Big-80B-Q4_K_M.gguf", "20Gi")])
def test_the_claim_has_room_for_the_quant_that_is_downloaded(exported, path, claim):
    objects = list(yaml.safe_load_all(exported(path, "k8s")))
    assert objects[0]["spec"]["resources"]["requests"]["storage"] == claim
    assert ("hostPath" in str(objects)) == path.startswith("/")


def test_llama_swap_sends_the_name_that_the_server_has(exported):
    (model,) = yaml.safe_load(exported("org/m-GGUF:Q4_K_M", "llama-swap"))["models"].values()
    assert model["useModelName"] == "org/m-GGUF:Q4_K_M"
