"""Sizes of real models, and where `fit` learns them."""

from pathlib import Path

import pytest

from lsgctl.checkpoint.folder import read_folder
from lsgctl.fit.kv_cache import cache_of
from lsgctl.fit.shape import shape_from
from lsgctl.fit.weights import weights_of
from tests.support.checkpoints import REAL, real, write_files

ON_A_4090 = "engine: hybrid\nhardware: 1x4090\n"


def shape(name, folder):
    return shape_from(read_folder(real(name, folder)).config)


@pytest.fixture
def fitted(cli, write):
    return lambda text, *options: cli("fit", write(text), "--format", "json", *options).json


@pytest.mark.parametrize(
    ("name", "gigabytes"),
    [
        ("Qwen3-30B-A3B", 61.1),
        ("GLM-5.2-NVFP4", 465),
        ("Qwen3.6-35B-A3B-NVFP4", 23.4),
        ("Qwen3.6-27B-NVFP4", 21.9),
        ("DeepSeek-V4.1-Flash", 510.3),
        ("Qwen3.5-122B-A10B", 2 * 125.086),
        ("Qwen3.5-35B-A3B", 2 * 35.952),
        ("NVIDIA-Nemotron-3-Nano-30B-A3B-BF16", 2 * 31.578),
        ("DeepSeek-R1", 684.49),
    ],  # As their layers' sources give, or by the hub's count of their parameters.
)
def test_counts_a_checkpoints_published_size_from_its_config(tmp_path, name, gigabytes):
    assert weights_of(shape(name, tmp_path), {}).total / 1e9 == pytest.approx(gigabytes, rel=0.01)


@pytest.mark.parametrize(
    ("name", "ranks", "per_token", "per_state"),
    [
        ("Qwen3-30B-A3B", 8, 48 * 2 * 128 * 2, 0),  # Each rank has a copy of one of the four KV heads.
        ("DeepSeek-R1", 8, 61 * 576 * 2, 0),
        ("GLM-5.2-FP8", 1, 78 * (576 * 2 + 132), 0),
        ("DeepSeek-V4.1-Flash", 2, 1630, 0),  # Lsglang's figure.
        ("gemma-4-26B-A4B", 1, 2 * 2 * (5 * 2 * 512 + 0.8 * 25 * 8 * 256), 0),
        ("Qwen3.5-35B-A3B", 2, 10 * 2 * 256 * 2, 30 * (32 * 128 * 128 * 4 + 8192 * 3 * 2) / 2),
        ("NVIDIA-Nemotron-3-Nano-30B-A3B-BF16", 1, 6 * 2 * 2 * 128 * 2, 23 * (4096 * 128 * 4 + 6144 * 3 * 2)),
        ("Kimi-K3", 1, 24 * 576 * 2, 69 * (96 * 128 * 128 * 4 + 3 * 12288 * 3 * 2)),
    ],
)
def test_sizes_each_kind_of_cache(tmp_path, name, ranks, per_token, per_state):
    cache = cache_of(shape(name, tmp_path), ranks, 2)
    assert (cache.mean_per_token, cache.per_state) == (pytest.approx(per_token), per_state)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["Qwen3-Next-80B-A3B-Thinking", "NVIDIA-Nemotron-3-Nano-30B-A3B-BF16"])
def test_a_linear_state_is_as_large_as_sglang_makes_it(tmp_path, name):
    from sglang.srt.runtime_context import get_parallel
    from sglang.srt.utils.hf_transformers_utils import get_config

    with get_parallel().override(attn_tp_size=1, enable_cp_tp_group_sharing=False):
        theirs = get_config(str(real(name, tmp_path)), trust_remote_code=False).mamba2_cache_params.mamba_cache_per_req
    assert cache_of(shape(name, tmp_path), 1, 2).per_state == theirs


def test_the_pool_allows_for_dense_weights_that_only_the_index_tells(fitted):
    config = REAL["Qwen3-235B-A22B-NVFP4"]["config.json"] | {"quantization_config": {"quant_method": "fp8"}}
    index = {"metadata": {"total_size": 236_000_000_000}, "weight_map": {}}
    write_files(Path("fp8"), {"config.json": config, "model.safetensors.index.json": index})
    found = fitted(ON_A_4090 + "model: {path: fp8}\nargs: {context-length: 32768}")
    assert found["gpus"][0]["weights_gib"] == pytest.approx(8.3 - 1.16, abs=0.05)  # The embedding is in RAM.
    assert found["slots"] == found["largest_pool"] == 3
    assert fitted(ON_A_4090 + "model: {path: fp8}\nenv: {LK_POOL_SLOTS: 0}")["slots"] == 0


def test_no_pool_is_offered_without_the_dense_weights(cli, write):
    config = (
        "{num_hidden_layers: 4, hidden_size: 64, num_attention_heads: 4, num_experts: 8, moe_intermediate_size: 32}"
    )
    shown = cli("fit", write(ON_A_4090 + f"model: {{path: /absent, config: {config}}}")).out
    assert ("Largest pool" in shown, "left for KV" in shown, "Verdict: not known" in shown) == (False, False, True)


def test_the_engram_table_counts_where_it_lies(cli):
    def table(variant, *options):
        found = cli("fit", f"deepseek-v4.1-flash/3090-tp2{variant}", *options, "--format", "json").json
        return [round(each.get("engram_table_gib", 0)) for each in (found["gpus"][0], found["ram"])]

    assert table("") == table(":bundled") == [0, 189]
    assert table(":bundled", "--unset", "args.engram-config") == [94, 0]
    assert table(":nvme") == [0, 0]


def test_hicache_is_a_multiple_of_the_kv_cache(fitted):
    settings = "{max-total-tokens: 32Ki, enable-hierarchical-cache: true, hicache-ratio: 3}"
    found = fitted(f"{ON_A_4090}model: qwen3-30b-a3b\nargs: {settings}")
    assert (found["kv_cache_gib"], found["ram"]["hicache_gib"]) == (3, 9)


def test_the_decode_estimate_follows_the_ram_and_the_slots(fitted):
    def rate(*settings):
        found = fitted(ON_A_4090 + "model: qwen3-30b-a3b", *(f"--set={each}" for each in settings))
        return found["estimated_decode_tok_per_s"]

    assert rate() == rate("hardware.ram_gb_per_s=60")
    slow, fast = "hardware.ram_gb_per_s=40", "hardware.ram_gb_per_s=80"
    assert rate(slow, "env.LK_POOL_SLOTS=0") < rate(slow) < rate(fast)


@pytest.mark.slow
def test_fit_takes_a_model_and_a_misspelt_recipe_is_no_model(cli, write):
    assert cli("fit", real("Qwen3-30B-A3B"), "--hardware", "1x4090", "--format", "json").json["verdict"] == "fits"
    refused = cli("fit", "deepseek-r1", "--hardware", "4090", "--format", "json")
    assert (refused.status, refused.json["fits"], "GiB short (experts 609.0" in refused.err) == (1, False, True)
    assert "did you mean qwen3-30b-a3b/24gb" in cli("fit", "qwen3-30b-a3b/24g").err


def test_auto_slots_leave_room_for_a_desktop(fitted):
    shared, alone = (
        fitted(f"{ON_A_4090}model: qwen3-30b-a3b\nargs: {{context-length: 32768}}\nenv: {{{env}}}")
        for env in ("", "LSG_SPARE_VRAM_MB: 0")
    )
    assert alone["slots"] - shared["slots"] in (2, 3)  # A slot in each layer takes 0.42 GiB.
    assert 24 - shared["peak_vram_gib"] > 1
