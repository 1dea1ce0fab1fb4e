import re
import shutil
from pathlib import Path

import pytest
import yaml

from lsgctl.fit import fit
from lsgctl.lint import lint
from lsgctl.new import NothingFits, Wishes, new_recipe
from lsgctl.paths import RECIPES_DIR, state_dir
from lsgctl.recipe import Overrides, load
from tests.support.checkpoints import REAL, real, small_files, write_files
from tests.support.fake_gpus import install_gpus
from tests.support.in_ci import only_in_ci
from tests.support.serving import MOCK_ENGINE, Served

QWEN = "Qwen3-30B-A3B"
DENSE_70B = {
    "model_type": "llama",
    "num_hidden_layers": 80,
    "hidden_size": 8192,
    "intermediate_size": 28672,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "vocab_size": 128256,
}
MADE = sorted(path for path in RECIPES_DIR.glob("*/*.yaml") if "\nsource: lsgctl new\n" in path.read_text())


@pytest.fixture
def new(cli, write):
    def make(model, *options, hardware="1x4090"):
        result = cli("new", real(model) if model in REAL else model, "--hardware", hardware, *options)
        assert result.status == 0, result.err
        return yaml.load(result.out, yaml.BaseLoader)

    return make


SERVED = [name for name in REAL if name != "Step-3.7-Flash"]  # SGLang lacks its class.


@pytest.mark.parametrize("name", only_in_ci(SERVED, "Qwen3-30B-A3B", "gpt-oss-120b", "DeepSeek-R1", "Qwen3.5-35B-A3B"))
@pytest.mark.slow
def test_each_host_gets_a_recipe_that_lints_and_fits_without_the_checkpoint_or_the_shortfall(write, name):
    for hardware in ("1x4090", "1x5090", "2x4090", "8xh200"):
        try:
            made = new_recipe(str(real(name)), Wishes(overrides=Overrides(hardware=hardware)))
        except NothingFits as refusal:
            assert "GiB short" in refusal.message or ("GLM-5.2" in name and "sparse attention" in refusal.message)
            assert hardware != "8xh200" or name == "Kimi-K3"
            continue
        beside_checkpoint = fit(made.recipe)
        shutil.move(name, f"moved-{hardware}")
        recipe = load(write(made.text.replace(name, "absent"), whole=False))
        assert [problem for problem in lint(recipe) if problem.severity != "note"] == []
        assert (fit(recipe).fits, fit(recipe).vram_shortfall) == (True, 0)
        assert fit(recipe).peak_vram == pytest.approx(beside_checkpoint.peak_vram)
        assert beside_checkpoint.peak_vram < beside_checkpoint.gpus[0].capacity


@pytest.mark.parametrize(
    ("name", "hardware", "engine", "expected"),
    [
        (QWEN, "1x4090", "hybrid", {"enable-cache-report": "true", "reasoning-parser": "qwen3", "tp-size": None}),
        (QWEN, "8xh200", "sglang", {"tp-size": "1", "context-length": "40960", "speculative-algorithm": None}),
        (f"{QWEN}-FP8", "2x4090", "sglang", {"tp-size": "2"}),
        (f"{QWEN}-FP8", "2x3090-epyc7642", "sglang", {"tp-size": "2", "quantization": "humming"}),
        ("DeepSeek-R1", "8xh200", "sglang", {"reasoning-parser": "deepseek-r1", "speculative-algorithm": "EAGLE"}),
        ("Qwen3.5-35B-A3B", "1x5090", "hybrid", {"max-mamba-cache-size": "20", "tool-call-parser": "qwen3_coder"}),
        ("Kimi-K2.5", "8xh200", "sglang", {"trust-remote-code": None}),  # That is the user's to allow.
    ],
)
def test_the_choices_follow_the_model_and_the_host(new, name, hardware, engine, expected):
    made = new(name, hardware=hardware)
    assert made["engine"].partition("@")[0] == engine
    assert {flag: made["args"].get(flag) for flag in expected} == expected
    assert made.get("env", {}).get("LK_POOL_SLOTS") == ("auto" if engine == "hybrid" else None)


@pytest.mark.slow
def test_a_model_that_needs_a_later_release_on_this_card_gets_it_unless_one_is_named(cli, new):
    asked = "new", "deepseek-v4-flash", "--hardware", "1x4090"
    result = cli(*asked)
    assert "\nengine: hybrid@1.0.1" in result.out
    assert "SGLang 0.5.23 cannot serve this model here" in result.err
    assert new("deepseek-v4-flash", "--engine", "hybrid")["engine"] == "hybrid@1.0.1"
    assert new("deepseek-v4-flash", hardware="1x5090")["engine"] == "hybrid@0.5.23"
    named = cli(*asked, "--engine", "hybrid@0.5.23")
    assert (named.status, "only in SGLang 1.0.1 or later" in named.err) == (1, True)
    assert "RAM is" in cli(*asked, "--set", "hardware.ram_gb=8").err.partition("on hybrid@1.0.1")[2]


@pytest.mark.parametrize(("hardware", "is_needed"), [("2x4090", True), ("1x4090", False), ("8xh200", False)])
def test_several_desktop_cards_need_not_be_equally_free_nor_have_p2p(new, hardware, is_needed):
    env = new("Qwen3-235B-A22B-NVFP4", hardware=hardware).get("env", {})
    found = env.get("SGLANG_SKIP_P2P_CHECK"), env.get("SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK")
    assert found == (("1", "0") if is_needed else (None, None))


def test_it_drafts_only_if_the_checkpoint_really_has_a_head(new):
    files = small_files()
    assert "speculative-algorithm" in new(write_files(Path("with"), files))["args"]
    without = {"config.json": files["config.json"], "model.safetensors": files["a.safetensors"]}
    assert "speculative-algorithm" not in new(write_files(Path("without"), without))["args"]
    assert "speculative-algorithm" not in new("with", "--concurrency", 64)["args"]


def test_the_users_wishes_are_kept_and_the_rest_allows_for_them(new):
    wishes = ["--context", 8192, "--concurrency", 3, "--engine", "hybrid@1.0.1", "--unset", "args.tool_call_parser"]
    made = new(
        QWEN, *wishes, "--set", "env.LK_THREADS=3", "--set", "args.api-key=hunter2", "--set", "hardware.ram_gb=99"
    )
    assert (made["engine"], made["env"]["LK_THREADS"], made["hardware"]["ram_gb"]) == ("hybrid@1.0.1", "3", "99")
    assert (made["args"]["max-total-tokens"], made["args"]["max-running-requests"]) == ("24576", "3")
    assert "tool-call-parser" not in made["args"]
    assert "hunter2" not in str(made)


def test_lsglang_gets_a_number_of_slots(new):
    env = new(QWEN, "--engine", "lsglang@1.7.5")["env"]
    assert (env["LK_MOE_HYBRID_ENABLED"], int(env["LK_POOL_SLOTS"]) >= 8) == ("1", True)


def test_this_hosts_measured_vram_decides(new, tmp_path, monkeypatch):
    install_gpus(tmp_path, monkeypatch, ("NVIDIA GeForce RTX 4090", 8.9, 49140, 49000))
    made = new(f"{QWEN}-FP8", hardware="auto")
    assert (made["engine"].partition("@")[0], made["hardware"]["vram_gb"]) == ("sglang", "48.0")


@pytest.mark.parametrize(
    ("setting", "gpu", "pinned"),
    [
        ("LK_POOL_NO_STAGE: 0", "RTX 4090", True),
        ("LK_POOL_NO_STAGE: 0", "H200", False),
        ("LSG_QUANTIZE: fp8", "RTX 4090", False),
    ],
)
def test_evidence_is_pinned_if_its_scope_fits_and_it_keeps_the_answers(new, write, setting, gpu, pinned):
    text = f"schema: 1\nsetting: {{env: {{{setting}}}}}\nscope: {{model: {QWEN}, gpu: {gpu}}}\nverdict: better"
    write(text, "evidence/mine.yaml", whole=False)
    assert [pin["evidence"] for pin in new(QWEN).get("pins", ())] == ["mine"] * pinned


def test_a_folders_name_stays_text(new):
    name = "a: b #{{ 1 }} 'é\" $(x)"
    assert new(write_files(Path(name), REAL[QWEN]))["model"]["path"] == str(Path(name).absolute())


@pytest.mark.slow
def test_a_refusal_gives_the_shortfall_and_remedies_that_work(cli, new):
    spinning = ["--set", "hardware.disk_gb_per_s=0.1"]
    small = [*spinning, "--set", "hardware.ram_gb=32"]
    refused = cli("new", real(QWEN), "--hardware", "1x4090", *small, "-o", "r.yaml")
    assert (refused.status, refused.out, Path("r.yaml").exists()) == (1, "", False)
    assert re.search(r": RAM is \S+ GiB short, even with \d+ layer\(s\) in VRAM", refused.err)
    short = float(re.search(r"with (\S+) GiB more RAM", refused.err)[1])
    for part in ("--set hardware.ram_gb=32 --set env.LSG_QUANTIZE=fp8", "a checkpoint in FP8"):
        assert part in refused.err
    assert "LK_GPU_RESIDENT_MOE_LAYERS" in new(QWEN, "--set", f"hardware.ram_gb={32 + short}")["env"]
    assert cli("new", QWEN, "--hardware", "1x4090", *spinning, "--set", f"hardware.ram_gb={31.9 + short}").status == 1
    assert new(QWEN, *small, "--set", "env.LSG_QUANTIZE=fp8")
    assert (
        "--context 131072"
        in cli("new", real(QWEN, max_position_embeddings=2**20), "--hardware", "1x4090", "--context", 2**18).err
    )
    assert "allows 1048576" in cli("new", QWEN, "--hardware", "1x4090", "--context", 2**21).err


@pytest.mark.slow
def test_a_format_that_the_engine_lacks_is_named_with_one_that_it_takes(cli, write):
    folder = real("Qwen3-235B-A22B-NVFP4", quantization_config={"quant_method": "gptq", "bits": 8})
    refused = cli("new", folder, "--hardware", "1x4090").err
    assert ("cannot load GPTQ experts of 8 bits" in refused, "lsgctl new qwen3-235b-a22b-nvfp4" in refused) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    ("files", "name", "cause"),
    [
        ({"config.json": DENSE_70B}, "m", "VRAM is 11"),
        ({"m.gguf": b"GGUF"}, "m/m.gguf", "is truncated"),
        ({"m.gguf": b"GGUF"}, "m", "holds a GGUF model"),
        ({name: each for name, each in small_files().items() if name != "a.safetensors"}, "m", "missing or cut short"),
        (REAL[QWEN], "m", "has a config but no weights"),
        ({"config.json": b"{"}, "m", "is not valid JSON"),
        ({"config.json": []}, "m", "does not hold a JSON object"),
        ({"config.json": {"model_type": "unet"}}, "m", "lacks num_hidden_layers"),
        ({}, "m", "has no config.json"),
        ({}, "/no/such/folder", "there is no folder"),
        ({}, "qwen3-30b", "did you mean qwen3-30b-a3b"),
    ],
)
def test_serving_a_model_that_cannot_be_served_gets_one_message(cli, write, files, name, cause):
    write_files(Path("m"), files)
    result = cli("serve", "--model", name, "--hardware", "1x4090")
    assert (result.status, result.out, result.err.count("error:")) == (1, "", 1)
    assert cause in result.err


@pytest.mark.slow
def test_serve_takes_a_model_and_keeps_the_recipe_without_its_secret(write):
    folder = write_files(Path("small"), small_files())
    options = ["--engine", "sglang", "--set", "args.device=cpu", "--set", "args.api-key=hunter2", "--context", 512]
    with Served("--model", folder, *options, "--unset", "args.reasoning-parser", PYTHONPATH=MOCK_ENGINE) as served:
        argv = " ".join(word for each in served.ready().descendants() for word in each.cmdline())
    assert ("--context-length 512" in argv, "--api-key " in argv, "reasoning" in argv) == (True, True, False)
    assert "hunter2" not in (state_dir() / "recipes/small.yaml").read_text()


@pytest.mark.parametrize("path", MADE, ids=lambda path: f"{path.parent.name}/{path.stem}")
@pytest.mark.slow
def test_the_librarys_recipes_are_what_new_makes(path):
    recipe = load(path)
    wishes = Wishes(overrides=Overrides(hardware=recipe.hardware.name), release=recipe.engine.release)
    assert new_recipe(recipe.model.name, wishes, str(path)).text == path.read_text(), "run: make library"
