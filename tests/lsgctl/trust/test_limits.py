"""Work stays in proportion to the input. Without its limit, each of these would hang or end in a traceback."""

import json
import os
from pathlib import Path

import pytest

from lsgctl.ab.prompts_file import read_sessions
from lsgctl.errors import LsgctlError
from lsgctl.importer import work_limit
from lsgctl.recipe import Secret, load
from lsgctl.recipe.resolving import layers

DEEP = [f"{'[' * depth}{']' * depth}" for depth in (600, 100_000)]


def doubling_bases(write, depth):
    for level in range(depth):
        bases = f"extends: [_{level + 1}.yaml:a, _{level + 1}.yaml:b]\n" if level + 1 < depth else ""
        a, b = f"{{env: {{A: {level}, B{level}: a, C: 1}}}}", f"{{unset: env.C, env: {{B{level}: b, D{level}: b}}}}"
        write(f"{bases}env: {{A: none}}\nvariants: {{a: {a}, b: {b}}}", f"_{level}.yaml", whole=False)
    return {key: each.text for key, each in load(write("extends: _0.yaml:a")).settings.items()}


def test_bases_that_each_extend_two_variants_of_the_next(write, monkeypatch):
    assert [doubling_bases(write, 30)[f"env.{name}"] for name in ("A", "B0", "D29")] == ["0", "a", "b"]
    thinned = doubling_bases(write, 5)
    monkeypatch.setattr(layers, "_thinned", list)
    assert thinned == doubling_bases(write, 5)


def test_variants_times_settings_are_bounded(problems):
    def names(prefix, value):
        return ", ".join(f"{prefix}{number}: {value}" for number in range(600))

    (problem,) = problems(f"env: {{{names('A', 1)}}}\nvariants: {{{names('v', '{}')}}}")
    assert problem["rule"] == "limit"


@pytest.mark.parametrize("expression", ["model ~ model", "model | upper", "model.config.a + model.config.a"])
def test_a_template_cannot_multiply_a_large_fact(problems, expression):
    text = f"model: {{path: a/b, config: {{a: {'x' * 20_000}}}}}\nenv: {{A: '{{{{ ({expression}) | length }}}}'}}"
    assert [each["rule"] for each in problems(text)] == ["template"]


@pytest.mark.parametrize(
    "script",
    [
        "A=xxxxxxxx\n" + "A=$A$A\n" * 40,
        "A=(x)\n" + "A+=(${A[@]} ${A[@]})\n" * 40,
        "A=$UNSET\n" + "A=$A$A\n" * 60,
        "L='1 2 3 4 5 6 7 8 9'\nB="
        + "x" * 4000
        + "\n"
        + "for i in $L; do " * 9
        + "A=$B$B$B$B; "
        + "done; " * 9
        + "A=$C\n",
        "A=$(" * 3000 + ")" * 3000 + "\n",
    ],
    ids=["text", "array", "unknown", "loops", "nesting"],
)
def test_import_gives_up_on_a_script_that_grows(cli, write, script, monkeypatch):
    monkeypatch.setattr(work_limit, "_STEPS", 200_000)  # The whole budget takes seconds to spend.
    write(f"{script}python -m sglang.launch_server --model-path a/b --served-model-name $A", "a.sh", whole=False)
    result = cli("import", "a.sh", "--engine", "sglang@0.5.23")
    assert result.status == 1
    assert "[import]" in result.err


def test_a_sparkrun_command_cannot_multiply_a_default(cli, write):
    text = f"model: a/b\ndefaults: {{x: {'y' * 100_000}}}\ncommand: 'sglang serve {'{x}' * 100_000}'"
    assert "over the limit" in cli("import", write(text, whole=False)).err


@pytest.mark.parametrize(
    "command",
    [
        "lint .",
        "lint a.yaml",
        "render a.yaml",
        "render r.yaml --site a.yaml",
        "diff r.yaml a.yaml",
        "upgrade . --to sglang@1.0.1",
        "import a.yaml",
        "catalog add a.yaml",
    ],
)
@pytest.mark.parametrize("make", [os.mkfifo, lambda name: os.symlink("/dev/zero", name)], ids=["fifo", "device"])
def test_a_fifo_or_device_is_refused(cli, write, command, make):
    write("")
    make("a.yaml")
    result = cli(*command.split())
    assert result.status == 1
    assert "not a regular file" in result.out + result.err


def test_secrets_and_prompts_may_be_a_pipe_from_the_shell_but_no_fifo(tmp_path):
    os.mkfifo(tmp_path / "key")
    with pytest.raises(LsgctlError, match="not a regular file"):
        read_sessions(tmp_path / "key", 1)
    with pytest.raises(LsgctlError, match="not a regular file"):
        Secret("file", str(tmp_path / "key")).reveal()
    reading, writing = os.pipe()
    os.write(writing, b"key\n")
    os.close(writing)
    assert Secret("file", f"/dev/fd/{reading}").reveal() == "key"
    os.close(reading)


@pytest.mark.parametrize("deep", DEEP, ids=len)
def test_deep_json_is_refused(cli, write, deep):
    write(f'{{"messages": [{{"role": "user", "content": {deep}}}]}}', "prompts.jsonl", whole=False)
    write(f'{{"a": {deep}}}', "model/config.json", whole=False)
    recipe = write(f"args: {{json-model-override-args: {json.dumps(deep)}}}")
    for command in (["lint", recipe], ["new", "./model"]):
        result = cli(*command)
        assert "nested too deeply" in result.out + result.err, command
    with pytest.raises(LsgctlError, match="nested too deeply"):
        read_sessions(Path("prompts.jsonl"), 1)
