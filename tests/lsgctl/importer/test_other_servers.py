"""Launches of llama-server and KTransformers, as recipes for the bundled engine."""

import json
import re
import shlex
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from lsgctl.checkpoint.families import family_of
from lsgctl.fit.model_facts import bundled_paths
from lsgctl.importer.other_servers.options import TABLES, options_of, table_of
from lsgctl.recipe import Secret, load
from tests.support.gguf_headers import deepseek, qwen3, write_gguf

OSS = "llama-server -m /models/gpt-oss-120b-mxfp4.gguf"
QWEN = "llama-server -m Qwen3-30B-A3B-BF16.gguf"
KT = "python -m sglang.launch_server --model /models/Qwen3-30B-A3B --kt-weight-path /models/q"
IMAGE = "ghcr.io/ggml-org/llama.cpp:server-cuda"
OWN_KEY = Secret("env", "LSGCTL_API_KEY")


def settings_of(name):
    return {key.partition(".")[2]: each.value for key, each in load(name).settings.items()}


@pytest.fixture
def imported(cli, write):
    """Imports a text, and requires a recipe that passes strict lint."""

    def run(text, *options, name="launch.sh"):
        result = cli("import", write(text, name, whole=False), "-o", "out.yaml", "--force", *options)
        assert result.status == 0, result.err
        linted = cli("lint", "--strict", "out.yaml")
        assert linted.status == 0, linted.out
        engine, text = load("out.yaml").engine.name, Path("out.yaml").read_text()
        return SimpleNamespace(settings=settings_of("out.yaml"), notes=result.err, engine=engine, text=text)

    return run


@pytest.fixture
def refused(cli, write):
    def run(text, *options, name="launch.sh"):
        result = cli("import", write(text, name, whole=False), *options)
        assert (result.status, result.out) == (1, ""), result.err
        return result.err

    return run


def assert_has(result, expected):
    assert {key: result.settings.get(key) for key in expected} == expected


def test_a_llama_server_line_becomes_a_recipe_for_an_agent(imported):
    result = imported(f"{OSS} -c 65536 -ngl 99 --n-cpu-moe 26 -fa on --jinja --port 31000")
    assert result.engine == "hybrid"
    assert result.settings == {
        "model-path": "/models/gpt-oss-120b-mxfp4.gguf",
        "context-length": "65536",
        "port": "31000",
        "max-running-requests": "4",
        "reasoning-parser": "gpt-oss",
        "tool-call-parser": "gpt-oss",
        "enable-cache-report": True,
        "sleep-on-idle": True,
        "LK_POWER_SAVING": "1",
    }
    assert all(f"no need for {option}:" in result.notes for option in ("-ngl", "--n-cpu-moe", "-fa", "--jinja"))


@pytest.mark.parametrize(
    ("options", "context", "tokens", "requests"),
    [
        ("-c 65536", "65536", None, "4"),
        ("-c 65536 -np 1", "65536", None, "1"),
        ("-c 65536 -np 4", "16384", "65536", "4"),
        ("-c 10000 -np 3", "3584", "10000", "3"),
        ("-c 65536 -np 4 -kvu", "65536", None, "4"),
        ("-c 65536 -np -1", "65536", None, "4"),
        ("-np 2 --kv-unified-per-slot 8192 -kvu", "8192", "16384", "2"),
        ("--ctx_size 0", "131072", None, "4"),
        ("-c 0 -np 2", "65536", "131072", "2"),
        ("-c 200000", "131072", None, "4"),
        ("-c 1024 -c 4096", "4096", None, "4"),
        ("", "32768", None, "4"),
    ],
)
def test_a_request_gets_the_context_of_one_slot(imported, options, context, tokens, requests):
    expected = {"context-length": context, "max-total-tokens": tokens, "max-running-requests": requests}
    assert_has(imported(f"{OSS} {options}"), expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"port": "8080", "host": None, "api-key": None}),
        ("--host 0.0.0.0", {"host": "0.0.0.0", "api-key": OWN_KEY}),
        ("--host 192.168.1.9,::1", {"host": "192.168.1.9", "api-key": OWN_KEY}),
        ("--host localhost", {"host": "localhost", "api-key": None}),
        ("--host /run/llama.sock", {"host": None}),
        ('--host 0.0.0.0 --api-key "$MINE"', {"api-key": Secret("env", "MINE")}),
        ("-a coder:30b,other", {"served-model-name": "coder-30b"}),
        ("--metrics -s 7 --no-cache-prompt", {"enable-metrics": True, "random-seed": "7", "disable-radix-cache": True}),
        ("-s -1 -t -1", {"random-seed": None, "LK_THREADS": None}),
        ("-t 12 -ngl 99 -ot 'blk\\.(1|2)\\.ffn_.*_exps.=CPU'", {"LK_THREADS": "12"}),
        ("-t 2 -ngl 99", {"LK_THREADS": None}),
        ("-t $(nproc) -ngl $LAYERS --temp $HEAT", {"LK_THREADS": None}),
        ("-ngl 0 -t 6", {"device": "cpu", "LK_THREADS": "6", "max-total-tokens": "32768"}),
        ("--device none", {"device": "cpu"}),
        ("-ts 1,1 -t 16", {"tp-size": "2", "LK_THREADS": "8", "CUDA_VISIBLE_DEVICES": None}),
        ("-ts 0,0.5,0.5", {"tp-size": "2", "CUDA_VISIBLE_DEVICES": "1,2"}),
        ("-ts 12,24", {"tp-size": None, "CUDA_VISIBLE_DEVICES": "1"}),
        ("-sm none -mg 1", {"tp-size": None, "CUDA_VISIBLE_DEVICES": "1"}),
        ("-dev CUDA1,CUDA2", {"tp-size": "2", "CUDA_VISIBLE_DEVICES": "1,2"}),
        ("-ctk q8_0 -ctv q4_0", {"kv-cache-dtype": "fp8_e4m3"}),
        ("-ctk q8_0", {"kv-cache-dtype": None}),
        ("-ub 4096 -b 4096", {"chunked-prefill-size": "4096"}),
        ("-ub 512", {"chunked-prefill-size": None}),
        ("-fa -c 4096 -mla 3 -fmoe -amb 512 -rtr -fa 1", {"context-length": "4096"}),
        ("--chat-template-file t.jinja", {"chat-template": "t.jinja"}),
        ("--embeddings", {"is-embedding": True, "tool-call-parser": None}),
    ],
)
def test_an_option_keeps_its_meaning(imported, options, expected):
    assert_has(imported(f"{QWEN} {options}"), expected)


@pytest.mark.parametrize(
    ("visible", "options", "ranks", "cards"),
    [("2,3", "", "2", "2,3"), ("0,", "", None, "0,"), ("2,3", "-ts 0,1", None, "3"), ("0,1,2", "", None, "0,1,2")],
)
def test_cards_count_among_the_visible_ones(imported, visible, options, ranks, cards):
    result = imported(f"CUDA_VISIBLE_DEVICES={visible} {QWEN} {options}")
    assert_has(result, {"tp-size": ranks, "CUDA_VISIBLE_DEVICES": cards})


def test_an_fp8_cache_is_not_given_to_a_model_whose_attention_lacks_it_on_older_cards(imported):
    result = imported(f"{OSS} -ctk q8_0 -ctv q8_0")
    assert "kv-cache-dtype" not in result.settings
    assert "no counterpart for -ctk, -ctv" in result.notes


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ("""--chat-template-kwargs '{"reasoning_effort": "high"}'""", {"reasoning_effort": "high"}),
        ("--reasoning off", {"enable_thinking": False, "thinking": False}),
        ("--reasoning-budget 0", {"enable_thinking": False, "thinking": False}),
        (
            """--reasoning-effort low --chat-template-kwargs '{"a":"{{b}}"}'""",
            {"a": "{{b}}", "reasoning_effort": "low"},
        ),
    ],
)
def test_wishes_for_the_template_become_its_defaults(imported, options, values):
    assert json.loads(imported(f"{QWEN} {options}").settings["default-chat-template-kwargs"]) == values


@pytest.mark.parametrize(("model", "is_nested"), [("Qwen3.5-35B-A3B.gguf", False), ("Qwen/Qwen3.5-35B-A3B", True)])
def test_yarn_stretches_the_context(imported, model, is_nested):
    line = "llama-server -m x.gguf -c 524288 --rope-scaling yarn --rope-scale 4 --yarn-orig-ctx 32768"
    result = imported(line, "--model", model)
    scaling = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32768}
    override = {"rope_scaling": scaling, "max_position_embeddings": 131072}
    assert json.loads(result.settings["json-model-override-args"]) == (
        {"text_config": override} if is_nested else override
    )
    assert result.settings["context-length"] == "131072"


def test_a_models_own_head_drafts_and_a_gguf_draft_is_named(imported):
    assert (
        imported("llama-server -m Qwen3.5-35B-A3B.gguf --spec-type draft-mtp").settings["speculative-algorithm"]
        == "EAGLE"
    )
    result = imported(f"{QWEN} -md Qwen3-0.6B-Q8_0.gguf --draft-max 16")
    assert "speculative-algorithm" not in result.settings
    assert "# No counterpart for -md, --draft-max: " in result.text


@pytest.mark.parametrize(
    ("source", "path", "tools"),
    [
        ("-hf u/Qwen3-Coder-30B-A3B-Instruct-GGUF:UD-Q4_K_XL", None, "qwen3_coder"),
        ("-hf Qwen/Qwen3-30B-A3B-GGUF", "Qwen/Qwen3-30B-A3B-GGUF:Q4_K_M", "qwen"),
        ("-hf u/Qwen3-30B-A3B-Q8_0-GGUF:latest", "u/Qwen3-30B-A3B-Q8_0-GGUF:Q8_0", "qwen"),
        ("-hf u/Qwen3-30B-A3B-GGUF -hff q8_0.gguf", "u/Qwen3-30B-A3B-GGUF:q8_0.gguf", "qwen"),
        ("--gpt-oss-20b-default", "ggml-org/gpt-oss-20b-GGUF:MXFP4", "gpt-oss"),
        ("-hf unsloth/gpt-oss-20b-GGUF", "unsloth/gpt-oss-20b-GGUF:Q4_K_M", "gpt-oss"),
        ("-m Qwen_Qwen3-Coder-Next-Q6_K_L.gguf", None, "qwen3_coder"),
        ("-m GLM-4.7-Flash.i1-IQ3_XXS.gguf", None, "glm47"),
        ("-m /m/GLM-4.5-Air-GGUF/Q4_K_M/model-00001-of-00002.gguf", None, "glm"),
        ("-m ggml-org_gpt-oss-20b-GGUF_gpt-oss-20b-mxfp4.gguf", None, "gpt-oss"),
        ("-m /m/Qwen3-30B-A3B-abliterated-Q4_K_M.gguf", None, "qwen"),
        ("-m models/mine/x.gguf", "./models/mine/x.gguf", None),
        ("-mu 'https://example.com/DeepSeek-R1-Q2_K.gguf?token=hunter2'", "./DeepSeek-R1-Q2_K.gguf", "deepseekv3"),
        ("-mu https://hf.co/u/r/resolve/main/Q8_0/x.gguf?download=true", "u/r:Q8_0/x.gguf", None),
    ],
)
def test_the_gguf_stays_and_its_name_tells_the_parsers(imported, source, path, tools):
    result = imported(f"llama-server {source}")
    assert_has(result, {"model-path": path or source.split()[1], "tool-call-parser": tools, "LSG_QUANTIZE": None})
    assert "hunter2" not in result.text + result.notes


def test_a_family_that_is_not_loaded_as_gguf_is_named(imported):
    assert "does not load this family as GGUF" in imported("llama-server -m DeepSeek-V4-Flash-Q8_0.gguf").notes
    assert "this family" not in imported("llama-server -m Qwen3.5-35B-A3B-Q8_0.gguf").notes


def test_model_replaces_a_gguf_that_need_not_be_known(imported):
    result = imported('llama-server -m "$MODEL" --port 9000', "--model", "openai/gpt-oss-120b")
    assert_has(result, {"model-path": "openai/gpt-oss-120b", "tool-call-parser": "gpt-oss"})


@pytest.mark.parametrize(
    ("name", "engine"),
    [
        ("Qwen3-8B", "sglang"),
        ("Mistral-7B-Instruct-v0.2", "sglang"),
        ("DeepSeek-R1-Distill-Qwen-7B", "sglang"),
        ("Qwen9-50B-A5B", "hybrid"),
        ("mine", "hybrid"),
    ],
)
def test_a_dense_model_goes_to_stock_sglang(imported, name, engine):
    result = imported(f"llama-server -m {name}-Q4_K_M.gguf -t 8")
    assert (result.engine, "LK_THREADS" in result.settings) == (engine, engine == "hybrid")


def test_the_header_wins_over_the_name(imported):
    write_gguf("Qwen3-8B.gguf", *deepseek(4, template="<|tool_calls_section_begin|>"))
    result = imported("llama-server -m Qwen3-8B.gguf -c 0 --spec-type draft-mtp")
    assert result.engine == "hybrid"
    assert_has(result, {"tool-call-parser": "kimi_k2", "context-length": "40960", "speculative-algorithm": None})


def test_a_gguf_itself_is_no_launch(cli):
    assert "`lsgctl new` makes a recipe" in cli("import", "m.gguf").err


def test_ktransformers_folder_becomes_its_gguf(imported):
    write_gguf("q4/m.gguf", *qwen3(2), shards=2)
    result = imported("python -m ktransformers.local_chat --model_path Qwen/Qwen3-30B-A3B --gguf_path ./q4")
    assert_has(result, {"model-path": "./q4/m-00001-of-00002.gguf", "LSG_QUANTIZE": None})


def test_no_secret_reaches_the_recipe_or_the_notes(imported):
    result = imported(f"OTHER=hunter2-c {OSS} --api-key hunter2-a -hft hunter2-b --new-key hunter2-d")
    assert_has(result, {"api-key": Secret("env", "API_KEY"), "HF_TOKEN": Secret("env", "HF_TOKEN")})
    assert "hunter2" not in result.text + result.notes
    assert "no counterpart for --new-key: import does not know this option" in result.notes


def test_a_keys_file_is_read_only_at_launch(cli):
    assert "api-key: !secret file:/etc/key" in cli("import", f"{OSS} --api-key-file /etc/key").out


def test_variables_are_options_and_arguments_win(imported):
    variables = "LLAMA_ARG_CTX_SIZE=8192 LLAMA_ARG_PORT=1 LLAMA_ARG_NO_CACHE_PROMPT=1 LLAMA_ARG_ENDPOINT_METRICS=0"
    result = imported(f"{variables} LLAMA_ARG_NEW=1 GGML_CUDA_NO_PINNED=1 {OSS} --port 9000")
    assert_has(result, {"context-length": "8192", "port": "9000", "disable-radix-cache": True, "enable-metrics": None})
    assert "LLAMA_ARG_NEW" in result.notes and "GGML_CUDA_NO_PINNED" in result.notes
    assert not any(key.startswith(("LLAMA", "GGML")) for key in result.settings)


@pytest.mark.parametrize(
    "start",
    [
        "cd llama.cpp && ./build/bin/llama-server",
        "nohup numactl --interleave=all /opt/ik_llama.cpp/llama-server",
        "llama-server --version\nexec llama serve",
        '"$BUILD"/bin/llama-server',
        "$LLAMA_SERVER",
        "$(which llama-server)",
        "./server --host localhost",
        f"docker run --gpus all -v /m:/models {IMAGE}",
        "podman run ghcr.io/ggml-org/llama.cpp:full-cuda --server",
        "docker run --entrypoint /app/llama-server mine",
    ],
)
def test_the_program_is_found_however_it_is_started(imported, start):
    assert_has(imported(f"{start} -m ./gpt-oss-20b.gguf -c 4096"), {"model-path": "./gpt-oss-20b.gguf"})


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-p 9000:8080", {"host": "0.0.0.0", "port": "9000", "api-key": OWN_KEY}),
        ("-p 127.0.0.1:9000:81 -e LLAMA_ARG_PORT=81", {"host": "127.0.0.1", "port": "9000", "api-key": None}),
        ("--network host", {"host": "0.0.0.0", "port": "8080", "api-key": OWN_KEY}),
        ("", {"host": "127.0.0.1", "port": "8080"}),
    ],
)
def test_a_container_is_replaced_at_the_address_that_it_published(imported, options, expected):
    result = imported(f"docker run {options} {IMAGE} -m /models/gpt-oss-20b.gguf")
    assert_has(result, expected)
    assert "image:" not in result.text


@pytest.mark.parametrize(("held", "quant"), [(["UD-Q3_K_XL"], "UD-Q3_K_XL"), (["Q8_0", "Q2_K"], "Q4_K_M")])
def test_a_repository_without_a_quant_gets_the_only_one_in_the_cache(imported, tmp_path, monkeypatch, held, quant):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    for each in held:
        write_gguf(tmp_path / f"models--u--r/snapshots/{'0' * 40}/{each}/m-{each}.gguf", *qwen3(2), shards=2)
    assert f"path: u/r:{quant}" in imported("llama-server -hf u/r").text


def test_compose_services_become_variants_each_with_its_engine(imported):
    text = f"""
        services:
          big:
            image: {IMAGE}
            ports: [{{published: 9000, target: 8080, host_ip: 127.0.0.1}}]
            environment: [LLAMA_ARG_HF_REPO=ggml-org/gpt-oss-120b-GGUF, LLAMA_ARG_CTX_SIZE=8192, LLAMA_API_KEY]
          small: {{image: "{IMAGE}", command: -m /m/Qwen3-8B-Q4_K_M.gguf, ports: ["9001:8080"]}}
          page: {{image: open-webui}}
    """
    result = imported(text, name="compose.yaml")
    assert_has(result, {"port": "9000", "context-length": "8192", "api-key": Secret("env", "LLAMA_API_KEY")})
    assert load("out.yaml:launch-2").engine.name == "sglang"
    assert settings_of("out.yaml:launch-2")["port"] == "9001"


def test_a_page_and_a_command_in_quotes_are_read(imported, cli):
    assert imported(f"Run:\n\n```sh\n{OSS} --port 9000\n```", name="README.md").settings["port"] == "9000"
    assert "path: /models/gpt-oss-120b-mxfp4.gguf" in cli("import", OSS).out


def test_a_systemd_unit_is_read(imported, refused):
    unit = """
        [Service]
        Environment="LLAMA_ARG_CTX_SIZE=8192" PORT=9000
        # ExecStart=/bin/old
        ExecStart=%h/bin/llama-server -m %h/gpt-oss-20b.gguf \\
          # The experts
          -ot blk.(1|2).ffn=CPU \\
          --port ${PORT}
    """
    assert_has(imported(unit, name="llama.service"), {"context-length": "8192", "port": "9000"})
    assert "--without env-file" in refused(unit + "    EnvironmentFile=/etc/llama", name="llama.service")


def test_llama_server_beside_sglang_is_left_out(imported):
    result = imported(f"{OSS} &\nsglang serve --model-path org/m", "--engine", "sglang@0.5.23")
    assert result.settings == {"model-path": "org/m"}
    assert "left out: llama-server" in result.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{OSS} -c", "-c lacks its value"),
        (f"{OSS} -c many", "-c takes a number, not 'many'"),
        (f"{OSS} -c inf", "-c takes a number"),
        (f"{OSS} -c $CONTEXT", "--var CONTEXT=VALUE"),
        (f"{OSS} $MORE", "--var MORE=VALUE"),
        (f"{OSS} --port 70000", "is not a port"),
        (f"{OSS} --jinja stray", "after --jinja, a word belongs to no option"),
        (f"{OSS}\n  -c 4096", "a backslash is missing"),
        (f"{OSS} --chat-template-kwargs high", "takes a JSON object"),
        (f"{OSS} --lora a.gguf", "--without lora imports the rest"),
        (f"CUDA_VISIBLE_DEVICES=0 {OSS} -sm none -mg 3", "lists only 1"),
        ("llama-server --port 1", "names no model"),
        ("llama-server --models-dir /m", "is a router for several models"),
        ("llama-cli -m x.gguf", "no llama-server"),
        ("kt run mine", "only `kt` knows where the model mine is"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_with_its_cause(refused, text, message):
    assert message in refused(text)


def test_unset_and_without_get_past_a_refusal(imported):
    result = imported(f"{OSS} --port $PORT --lora a.gguf", "--unset", "port", "--without", "lora")
    assert "as --without allows" in result.notes
    assert "port" not in result.settings


def test_every_option_that_is_left_out_is_named(imported):
    left_out = {
        each.words[0]: each for each in options_of("llama-server").values() if each.kind in ("needless", "lost")
    }
    words = [word for name, each in left_out.items() for word in (name, *["1"] * each.words.count("X"))]
    result = imported(f"{OSS} {shlex.join(words)}")
    assert set(left_out) <= set(re.split(r"[ ,:]+", result.notes))
    assert result.settings == imported(OSS).settings


def test_kt_flags_become_the_engines_settings(imported):
    more = "--kt-cpuinfer 16 --kt-threadpool-count 1 --kt-num-gpu-experts 32 --kt-method AMXINT4 --port 31000"
    result = imported(f"{KT} {more} --tool-call-parser qwen25 --mem-fraction-static 0.9")
    assert result.engine == "hybrid"
    expected = {"LK_THREADS": "16", "LK_POOL_SLOTS": "32", "LSG_QUANTIZE": "int4", "mem-fraction-static": "0.9"}
    assert_has(
        result, {"model-path": "/models/Qwen3-30B-A3B", "port": "31000", "tool-call-parser": "qwen25", **expected}
    )
    assert not any(key.startswith("kt-") for key in result.settings)


def test_too_few_gpu_experts_leave_the_slots_and_the_margin_to_the_engine(imported):
    result = imported(f"{KT} --kt-num-gpu-experts 1 --mem-fraction-static 0.98 --kt-cpuinfer 60 --tp 2")
    assert_has(result, {"LK_POOL_SLOTS": None, "mem-fraction-static": None, "LK_THREADS": "30"})


def test_what_only_ktransformers_fork_has_is_named(imported):
    result = imported(f"SGLANG_KT_NEW=1 NCCL_DEBUG=WARN {KT} --kt-new 1 --kt-numa-nodes 0 1 --enable-torch-compile")
    assert all(
        name in result.notes for name in ("SGLANG_KT_NEW", "--kt-new", "--kt-numa-nodes", "--enable-torch-compile")
    )
    assert_has(result, {"NCCL_DEBUG": "WARN", "enable-torch-compile": None})


@pytest.mark.parametrize(
    ("start", "options"), [("", ["--engine", "sglang@0.5.23"]), ("docker run lmsysorg/sglang:v0.5.23 ", [])]
)
def test_kt_flags_stay_on_a_named_release_of_sglang(imported, start, options):
    result = imported(f"{start}{KT} --kt-cpuinfer 16", *options)
    assert result.settings == {
        "model-path": "/models/Qwen3-30B-A3B",
        "kt-weight-path": "/models/q",
        "kt-cpuinfer": "16",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("kt run m2.1 -p 9000 --gpu-experts 20", {"model-path": "MiniMaxAI/MiniMax-M2.1", "LK_POOL_SLOTS": "20"}),
        ("kt run --cpu-threads 8 /m/x --max-total-tokens 9999", {"model-path": "/m/x", "max-total-tokens": "9999"}),
        (
            "python ktransformers/server/main.py --model_path /m/config --gguf_path /m/DeepSeek-R1-Q4_K_M/ "
            "--cpu_infer 62 --cache_lens 32768 --max_batch_size 4 --force_think --backend_type balance_serve",
            {"reasoning-parser": "deepseek-r1", "context-length": "32768", "port": "10002", "LK_THREADS": "62"},
        ),
        (
            "python -m ktransformers.local_chat --model_path Qwen/Qwen3-30B-A3B --gguf_path ./q4_k_m",
            {"model-path": "Qwen/Qwen3-30B-A3B", "LSG_QUANTIZE": "int4", "host": None},
        ),
    ],
)
def test_ktransformers_own_commands_are_read(imported, text, expected):
    assert_has(imported(text), expected)


def test_kt_flags_beside_plain_sglang_need_an_engine(cli):
    assert "import needs --engine" in cli("import", f"{KT}\nsglang serve --model-path org/m").err


def test_no_table_gives_one_spelling_to_two_options():
    for path in TABLES.glob("*-*.yaml"):
        spellings = [word for option in set(options_of(path.stem).values()) for word in option.words if word[0] == "-"]
        assert "also" in table_of(path.stem) or len(spellings) == len(set(spellings)), path


def test_no_model_is_both_a_layer_and_listed_by_name():
    listed = {path for kind in ("with_experts", "dense") for each in table_of("models")[kind].values() for path in each}
    assert not listed & set(bundled_paths())


def test_a_type_by_name_has_a_family():
    assert all(family_of({"model_type": each}).name for each in table_of("models")["types_by_name"].values())


@pytest.mark.slow
@pytest.mark.parametrize("program", ["llama-server", "kt-server", "kt-run"])
def test_odd_values_give_a_recipe_or_an_error(cli, write, program):
    start = {"llama-server": QWEN, "kt-server": "ktransformers --gguf_path x", "kt-run": "kt run m2"}[program]
    options = {name: each for name, each in options_of(program).items() if name[0] == "-" and each.kind == "combined"}
    random = Random(0)
    for _ in range(40):
        names = random.sample(sorted(options), 3)
        values = ["0", "1", "-1", "2,2", "1e9", "0.001", "", "none", "yarn", "\n#", "$X"]
        words = [f'{name} "{random.choice(values)}"' if options[name].takes_values else name for name in names]
        result = cli("import", write(f"{start} {' '.join(words)}", "launch.sh", whole=False))
        assert result.status == 0 or "error: " in result.err
        if result.status == 0:
            assert load(write(result.out, whole=False)).engine.name == "hybrid"
