"""What the commands say of a GGUF that is damaged, or that an engine cannot load."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.gguf_headers import qwen3, write_gguf

FILE = "m-00001-of-00002.gguf"
RECIPE = f"engine: hybrid\nmodel: {{path: {FILE}}}\nhardware: 1x4090"
FAULTS = {
    "is truncated": lambda: os.truncate("m-00002-of-00002.gguf", 10**6),
    "ends within its header": lambda: os.truncate(FILE, 200),
    "is not a GGUF file": lambda: Path(FILE).write_text("<html>"),
    "lacks 1 of its 2 shards": lambda: os.remove("m-00002-of-00002.gguf"),
    "unknown architecture 'next-year'": lambda: write_gguf("m.gguf", *qwen3(2, architecture="next-year"), shards=2),
    "does not serve: TQ1_0": lambda: write_gguf("m.gguf", *qwen3(2, kind="TQ1_0"), shards=2),
    "unknown pre-tokenizer 'new'": lambda: write_gguf("m.gguf", *qwen3(2, pre="new"), shards=2),
}
COMMANDS = [
    ["lint", "r.yaml"],
    ["fit", "r.yaml"],
    ["serve", "r.yaml"],
    ["export", "r.yaml", "--to", "docker"],
    ["new", FILE, "--hardware", "1x4090"],
    ["fit", FILE, "--hardware", "1x4090"],
    ["serve", "--model", FILE, "--hardware", "1x4090"],
]


@pytest.mark.slow
@pytest.mark.parametrize("cause", FAULTS)
def test_every_command_names_the_fault_once(cli, write, cause):
    write(RECIPE)
    write_gguf("m.gguf", *qwen3(2), shards=2)
    FAULTS[cause]()
    for command in COMMANDS:
        result = cli(*command)
        assert (result.status, (result.out + result.err).count(cause)) == (1, 1), (command, result)
    imported = cli("import", f"llama-server -m {FILE}")
    assert (f"path: {FILE}" in imported.out, imported.err.count(cause)) == (True, 1)
    assert [cli(*each).status for each in (["list", "."], ["diff", "r.yaml", "r.yaml"], ["render", "r.yaml"])] == [
        0
    ] * 3


@pytest.mark.parametrize("engine", ["hybrid", "sglang@0.5.23", "lsglang@1.7.5"])
@pytest.mark.parametrize("path", ["/elsewhere/m.gguf", "m.gguf", "org/never-read-GGUF:Q4_K_M"])
def test_lint_is_quiet_about_a_file_that_is_not_here(problems, engine, path):
    assert problems(f"engine: {engine}\nmodel: {{path: '{path}'}}\nhardware: 1x4090") == []


@pytest.mark.parametrize(
    ("model", "more", "severity", "words"),
    [
        ({"architecture": "qwen3", "experts": 0}, "", None, ""),
        ({"architecture": "qwen3", "experts": 0, "kind": "MXFP4"}, "", "error", "no kernels for a GGUF's tensors"),
        ({"architecture": "qwen3", "experts": 0}, "args: {device: cpu}", "error", "need a GPU"),
        ({"architecture": "glm4moe"}, "", "error", "has no names for the tensors"),
        ({"architecture": "deepseek4"}, "args: {load-format: expert_pack}", None, ""),
        ({}, "", "warning", "the answers differ"),
    ],
)
def test_stock_sglang_is_judged_by_what_its_own_loader_does(problems, model, more, severity, words):
    write_gguf("m.gguf", *qwen3(2, **model))
    found = [each for each in problems(f"model: {{path: m.gguf}}\n{more}") if each["rule"] == "unsupported-model"]
    assert [(each["severity"], words in each["message"]) for each in found] == ([(severity, True)] if severity else [])


@pytest.mark.parametrize("args", ["load-format: gguf", "quantization: gguf", "speculative-algorithm: ngram"])
def test_the_bundled_engine_takes_sglangs_flags_for_a_gguf(problems, args):
    write_gguf("m.gguf", *qwen3(2))
    assert problems(f"engine: hybrid@0.5.23\nmodel: {{path: m.gguf}}\nargs: {{{args}}}") == []


def test_another_tokenizer_makes_up_for_the_files_own(problems):
    write_gguf("m.gguf", *qwen3(2, pre="new"))
    assert problems("engine: hybrid\nmodel: {path: m.gguf}\nargs: {tokenizer-path: org/model}") == []


@pytest.mark.parametrize("facts", ["{types: 7, block: x, expert_bytes: [.nan, -1], parsers: [1]}", "{head_gb: .inf}"])
def test_odd_stated_facts_are_left_out(cli, write, facts):
    config = f"{{quantization_config: {{quant_method: gguf, {facts[1:]}}}"
    recipe = write(f"engine: hybrid\nhardware: 1x4090\nmodel: {{path: /no/m.gguf, weights_gb: 9, config: {config}}}")
    assert [cli(each, recipe).status for each in ("lint", "fit")] == [0, 0]


@pytest.mark.parametrize("command", ["serve", "lint", "render"])
@pytest.mark.parametrize("name", ["m.gguf", "org/m-GGUF:Q4_K_M"])
def test_a_gguf_in_a_recipes_place_is_pointed_to_its_option(cli, write, command, name):
    write_gguf("m.gguf", *qwen3(2))
    result = cli(command, name)
    assert (result.status, "--model" in result.out + result.err) == (1, True)


def test_a_folder_of_ggufs_lists_its_models(cli, write):
    write_gguf("all/m-Q4_K_M.gguf", *qwen3())
    write_gguf("all/Q8_0/m-Q8_0.gguf", *qwen3(kind="Q8_0", larger="Q8_0"), shards=2)
    Path("all/mmproj-F16.gguf").touch()
    for command in ["new", "all"], ["fit", "all"], ["lint", write("model: {path: all}")]:
        result = cli(*command, "--hardware", "1x4090")
        listed = [
            line.split("/all/")[-1].strip().removeprefix("all/") for line in (result.out + result.err).splitlines()
        ]
        assert {"Q8_0/m-Q8_0-00001-of-00002.gguf (32.4 GB)", "m-Q4_K_M.gguf (18.3 GB)"} <= set(listed), result
        assert (result.status, "holds 2 GGUF models" in result.out + result.err) == (1, True)


@pytest.mark.slow
def test_lint_of_another_model_does_not_import_the_reader():
    script = (
        "import sys; from lsgctl.cli import run; run(['lint', 'granite-3.1-1b/cpu']); print('lsg_gguf' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split()[-1] == "False"
