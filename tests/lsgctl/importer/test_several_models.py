"""A config of llama-swap, or llama-server's presets, as a folder of recipes."""

from pathlib import Path

import pytest

from lsgctl.recipe import Secret, load

CONFIG = """
    startPort: 9000
    apiKeys: [hunter2-proxy]
    macros:
      context: 4096
      server: >
        /opt/llama-server --host 0.0.0.0
        --port ${PORT} -c ${context}
    models:
      "qwen:30b":
        description: For code
        macros: {context: 16384}
        cmd: |
          # Don't raise ${nothing}.
          ${server} \\
          -m "/my models/Qwen3-30B-A3B-BF16.gguf"
          # -c 1
          -ot blk.(1|2).ffn=CPU --api-key ${env.KEY}
        env: [CUDA_VISIBLE_DEVICES=1]
        aliases: [coder]
        ttl: 300
      boxed:
        cmd: docker run --name ${MODEL_ID} -p ${PORT}:8080 ghcr.io/ggml-org/llama.cpp:server-cuda -hf a/gpt-oss-20b-GGUF
        cmdStop: docker stop ${MODEL_ID}
      ears: {cmd: "whisper-server --port ${PORT} -m large.bin"}
    groups: {all: {members: [boxed]}}
"""


def settings_of(name):
    return {key.partition(".")[2]: each.value for key, each in load(name).settings.items()}


def files(folder):
    return sorted(each.name for each in Path(folder).iterdir())


def test_each_model_of_llama_swap_gets_a_recipe(cli, write):
    result = cli("import", write(CONFIG, "config.yaml", whole=False), "-o", "out")
    assert result.status == 0, result.err
    assert files("out") == ["boxed.yaml", "qwen-30b.yaml"]
    assert cli("lint", "--strict", "out").status == 0
    qwen, boxed = settings_of("out/qwen-30b.yaml"), settings_of("out/boxed.yaml")
    assert (
        qwen.items()
        >= {
            "model-path": "/my models/Qwen3-30B-A3B-BF16.gguf",
            "served-model-name": "qwen-30b",
            "context-length": "16384",
            "port": "9002",
            "api-key": Secret("env", "KEY"),
            "CUDA_VISIBLE_DEVICES": "1",
        }.items()
    )
    assert (boxed["model-path"], boxed["port"]) == ("a/gpt-oss-20b-GGUF:MXFP4", "9000")
    assert "host" not in qwen | boxed
    assert load("out/qwen-30b.yaml").description == "For code"
    assert all(each in result.err for each in ("left out: ears", "qwen:30b's aliases, ttl", "apiKeys, groups"))
    assert "hunter2" not in result.err


def test_one_model_can_be_chosen(cli, write):
    name = write(CONFIG, "config.yaml", whole=False)
    assert "1 is qwen:30b, 2 is boxed" in cli("import", name).err
    assert "path: a/gpt-oss-20b-GGUF:MXFP4" in cli("import", name, "--launch", 2).out
    assert cli("import", name, "--launch", 3).status == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("llama-server -m ${missing}", "the macro missing is not defined; give it with --var missing=VALUE"),
        ("llama-server -m 'open", "cannot be split into words"),
        ("sglang serve --model-path org/m", "import needs --engine"),
    ],
)
def test_a_faulty_model_leaves_the_others_written(cli, write, command, message):
    text = f"models:\n  good:\n    cmd: llama-server -m a.gguf\n  bad:\n    cmd: {command}"
    result = cli("import", write(text, "config.yaml", whole=False), "-o", "out")
    assert (result.status, files("out")) == (1, ["good.yaml"])
    assert message in result.err and "errors above: bad" in result.err


def test_a_models_name_cannot_leave_the_folder(cli, write):
    text = "models:\n" + "".join(f"  '{name}': {{cmd: llama-server -m a.gguf}}\n" for name in ("../a", "_a", ".."))
    assert cli("import", write(text, "config.yaml", whole=False), "-o", "out").status == 0
    assert files("out") == ["a-2.yaml", "a.yaml", "launch.yaml"]


def test_macros_that_double_are_refused(cli, write):
    macros = "".join(f"  m{number}: '${{m{number - 1}}}${{m{number - 1}}}'\n" for number in range(1, 60))
    text = f"macros:\n  m0: x\n{macros}models:\n  a:\n    cmd: llama-server -m ${{m59}}"
    assert "over the limit of work" in cli("import", write(text, "config.yaml", whole=False)).err


def test_our_own_export_leads_back_to_its_recipes(cli, write):
    assert cli("import", write(CONFIG, "config.yaml", whole=False), "-o", "out").status == 0
    exported = cli("export", "out", "--to", "llama-swap", "-o", "ours.yaml")
    assert exported.status == 0, exported.err
    result = cli("import", "ours.yaml", "-o", "again")
    assert result.status == 1
    assert all(f"nothing to import: {Path('out', each).absolute()}" in result.err for each in files("out"))


def test_a_folder_may_hold_a_config_and_scripts(cli, write):
    write(CONFIG, "in/config.yaml", whole=False)
    write("llama-server -m Qwen3-8B-Q8_0.gguf", "in/small.sh", whole=False)
    assert cli("import", "in", "-o", "out").status == 0
    assert files("out") == ["_shared.yaml", "boxed.yaml", "qwen-30b.yaml", "small.yaml"]
    assert cli("lint", "--strict", "out").status == 0


def test_each_preset_gets_a_recipe(cli, write):
    text = """
        version = 1
        [*]
        c = 8192  ; for all
        no-cache-prompt = false
        [ggml-org/gpt-oss-20b-GGUF:MXFP4]
        load-on-startup = true
        [coder]
        model = /m/Qwen3-Coder-30B-A3B-Instruct-Q8_0.gguf
        ctx-size = 65536
        jinja = true
        metrics = on
    """
    result = cli("import", write(text, "models.ini", whole=False), "-o", "out")
    assert result.status == 0, result.err
    coder, oss = (settings_of(f"out/{name}") for name in files("out"))
    assert (coder["served-model-name"], coder["context-length"], coder["enable-metrics"]) == ("coder", "65536", True)
    assert (oss["model-path"], oss["context-length"]) == ("ggml-org/gpt-oss-20b-GGUF:MXFP4", "8192")
    assert "disable-radix-cache" not in coder and "does not know" not in result.err
