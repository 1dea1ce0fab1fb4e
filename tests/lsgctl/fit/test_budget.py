import pytest

from lsgctl.recipe import load
from tests.support.fake_gpus import install_gpus


@pytest.mark.parametrize(
    ("model", "tp", "slots", "gibibytes"),
    [  # From Lsglang's docs/vram_sizing.md and the comments of its 5060 Ti launch script.
        ("qwen3.8-flash-next-nvfp4", 2, 128, 7.91),
        ("qwen3.8-flash-next-nvfp4", 2, 48, 2.97),
        ("glm-5.3-flash-nvfp4", 2, 16, 4.75),
        ("deepseek-v4.1-flash-1017", 2, 12, 4.2),
        ("deepseek-v4.1-flash-1017", 2, 14, 4.9),
        ("deepseek-v4.1-flash-1017", 2, 16, 5.6),
        ("deepseek-v4.1-flash-1017", 4, 16, 2.8),
        ("deepseek-v4-flash-0731", 2, 24, 6.42),
        ("qwen3.6-35b-a3b-nvfp4", 2, 128, 4.22),
    ],
)
def test_reproduces_upstreams_pool_sizes(cli, write, model, tp, slots, gibibytes):
    text = (
        f"engine: lsglang@1.7.5\nmodel: {model}\nenv: "
        f"{{LK_MOE_HYBRID_ENABLED: 1, LK_POOL_SLOTS: {slots}}}\nargs: {{tp-size: {tp}}}"
    )
    assert cli("fit", write(text), "--format", "json").json["gpus"][0]["pool_gib"] == pytest.approx(gibibytes, rel=0.01)


def test_the_largest_pool_leaves_room_for_the_kv_cache_and_one_more_slot_does_not(cli):
    def left(slots):
        return cli("fit", "qwen3-30b-a3b/24gb", "--set", f"env.LK_POOL_SLOTS={slots}", "--format", "json").json["gpus"][
            0
        ]["left_gib"]

    largest, kv_cache = cli("fit", "qwen3-30b-a3b/24gb", "--format", "json").json["largest_pool"], 32768 * 98304 / 2**30
    assert left(largest) >= kv_cache > left(largest + 1)
    assert cli("fit", "qwen3-30b-a3b/24gb", "--set", "env.LK_POOL_SLOTS=100").status == 1


def test_draws_each_kind_of_card(cli):
    shown = cli("fit", "deepseek-v4.1-flash/mixed-tp4").out
    for part in ("each RTX 3090", "each RTX 5060 Ti", "█ weights", "▓ pool", "Engram table"):
        assert part in shown


def test_doctor_writes_a_layer_that_a_recipe_can_name(cli, write, rendered, tmp_path, monkeypatch):
    install_gpus(tmp_path, monkeypatch, *[("NVIDIA GeForce RTX 3090", 8.6, 24576, 24000)] * 2)
    assert "RTX 3090" in cli("doctor", "--write", "hardware/mine.yaml").out
    assert rendered('hardware: mine\nenv: {X: "{{ hardware.gpus }} {{ hardware.gpu }}"}')[0] == {"X": "2 RTX 3090"}
    assert load("r.yaml").hardware.facts["ram_gb_per_s"] > 0
    assert "--force" in cli("doctor", "--write", write("# mine")).err


def test_the_bundled_engines_prefill_buffers_count_unless_gpu_prefill_is_turned_off(cli):
    def gpu(*options):
        return cli("fit", "qwen3-30b-a3b/24gb", *options, "--format", "json").json["gpus"][0]

    assert gpu()["prefill_buffers_gib"] > 0
    assert "prefill_buffers_gib" not in gpu("--set", "env.LK_GPU_PREFILL_MIN_TOKENS=0")


def test_quantised_dense_layers_are_copies_beside_the_checkpoints_own(cli):
    def ram(*options):
        return cli("fit", "granite-3.1-1b/cpu-int4", *options, "--format", "json").json["ram"]

    plain, quantised = ram(), ram("--set", "env.LSG_QUANTIZE_DENSE=int4")
    assert "quantised_copies_gib" not in plain
    assert quantised["weights_gib"] == plain["weights_gib"]
    assert quantised["quantised_copies_gib"] == pytest.approx(plain["weights_gib"] * 4.5 / 16, rel=0.01)
