from pathlib import Path

import pytest

CLEAN = """schema: 1
description: Größe 模型
engine: lsglang@1.7.5
model: {path: org/模型}
hardware: {gpus: 2}
env: {LK_MOE_HYBRID_ENABLED: 1}
args:
  tp-size: 2
  trust-remote-code: true
"""
SAME = {
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    **{f"{each} with a mark": f"\ufeff{CLEAN}".encode(each) for each in ("utf-16-be", "utf-32-le", "utf-32-be")},
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "dashes": CLEAN.replace("tp-size", "--tp-size").encode(),
    "underscores": CLEAN.replace("trust-remote-code", "trust_remote_code").encode(),
    "quoted numbers": CLEAN.replace(": 2", ': "2"').replace(": 1", ": '1'").encode(),
    "words for switches": CLEAN.replace("true", "On").replace("ENABLED: 1", "ENABLED: yes").encode(),
    "merge key": CLEAN.replace("args:\n  tp-size: 2", "x-shared: &a {tp-size: 2}\nargs:\n  <<: *a").encode(),
    "document marks": f"---\n{CLEAN}...\n".encode(),
}
BOMB = "x-0: &a0 [1, 1, 1, 1]\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 25))


@pytest.mark.parametrize("name", SAME)
def test_gives_the_same_result_as_a_clean_file(cli, write, name):
    Path(write(CLEAN)).with_name("other.yml").write_bytes(SAME[name])
    assert cli("render", "other.yml") == cli("render", "r.yaml")
    assert cli("lint", "other.yml", "--format", "json").json == []


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("args:\n  port: 1\n  port: 2", 6, "duplicate key port"),
        ("args:\n  tp-size: 1\n  tensor_parallel_size: 1", 6, "two spellings"),
        ("args:\n\tport: 1", 5, "tab"),
        ("args:\n  mem-fraction-static: 0,85", 5, "decimal comma"),
        ("args: {mem-fraction-static: 0,85}", 4, "decimal comma"),
        ("hardware:\n  ram_gb: 1,5", 5, "decimal comma"),
        ("args:\n  port:", 5, "--port has no value"),
        ("hardware:", 4, "hardware has no value"),
        ("args:\n  port: {{ 1 }}", 5, "a template needs quotes"),
        ("args:\n  host: 'open", 5, "broken YAML"),
        ("description: a\x01", 4, "control character"),
        ("hardwear: auto", 4, "did you mean hardware"),
        ("args:\n  port: !!python/object/apply:os.getpid []", 5, "unknown tag"),
        ("extends: r.yaml", 4, "cycle: r.yaml -> r.yaml"),
        ("schema: 2", 3, "later lsgctl"),
        ("x-a: " + "[" * 5000, 4, "limit of 32"),
        (BOMB, 12, "aliases expanded"),
        ("x-a: &a [*a]", 4, "alias"),
        ("# " + "x" * 2**20, 1, "limit of 1 MiB"),
    ],
    ids=lambda each: str(each)[:24],
)
def test_a_fault_is_named_with_its_line(problems, text, line, cause):
    (problem,) = problems(text)
    assert (problem["severity"], problem["line"]) == ("error", line)
    assert cause in problem["message"]


@pytest.mark.parametrize(
    "expression",
    [
        "''.__class__.__mro__",
        "hardware.__class__",
        "model.config.items()",
        "lipsum.__globals__",
        "self",
        "range(10 ** 9) | list",
        "9 ** (9 ** 9)",
        "'a' * 10 ** 10",
        "'%9999999999d' % 1",
        "'a' | center(10 ** 10)",
        "1 | round(10 ** 9, 'ceil')",
        "1 // 0",
        "hardware.cores // 2",
        "env.HOME",
        "1 + " * 100 + "1",
    ],
    ids=lambda each: each[:24],
)
def test_a_template_cannot_run_code_or_run_long(problems, expression):
    (problem,) = problems(f'env:\n  X: "{{{{ {expression} }}}}"')
    assert problem["rule"] == "template"
    assert "X" in problem["message"]


def test_a_template_is_expanded_once(rendered):
    assert rendered('model: {path: "{{ 1 }}"}\nenv: {X: "{{ model.path }}", Y: "a{{ [1, 7] | max }}"}')[0] == {
        "X": "{{ 1 }}",
        "Y": "a7",
    }


def test_latin_1_and_a_missing_file_get_one_line_each(cli, write):
    Path(write("")).write_bytes("schema: 1\ndescription: Größe\n".encode("latin-1"))
    assert "r.yaml:2:1: error: the file is not UTF-8" in cli("render", "r.yaml").err
    assert cli("render", "granite-3.1-1b/cpi")[::2] == (
        1,
        "lsgctl: error: there is no recipe file or bundled recipe named granite-3.1-1b/cpi\n"
        "  hint: did you mean granite-3.1-1b/cpu?\n",
    )
