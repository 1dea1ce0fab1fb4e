"""What lint --deep does around the engine, on a tiny engine that acts on its --served-model-name."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.serving import eventually, is_gone

pytestmark = pytest.mark.slow
SERVER_ARGS = """
import os, socket, sys, time
class ServerArgs:
    add_cli_args = staticmethod(lambda parser: None)
    def resolve_once(self):
        name = self.argv[self.argv.index("--served-model-name") + 1]
        if name == "echo":
            raise ValueError(f"{self.argv[2:]} {[each for each in os.environ.items() if 'marked' in each[1]]}")
        if name == "at-import" and sys.modules["sglang.srt.environ"].NOTED:
            raise ValueError("it was read at import")
        if name == "import":
            import no_such_package
        if name == "listen":
            socket.socket().bind(("127.0.0.1", 0))
        if name == "write":
            open(os.environ["TARGET"], "w")
        if name == "hang":
            time.sleep(100)
        if name == "die":
            os._exit(1)
        if name == "stumble":
            None.size
    def check_server_args(self): ...
def prepare_server_args(argv):
    ServerArgs.argv = argv
    return ServerArgs()
"""
MODEL = "model: {path: org/model, config: {architectures: [A], model_type: a}}"


@pytest.fixture
def lint_deep(cli, write, monkeypatch):
    def run(name, text="", *options, model=MODEL, release="0.5.23", source=SERVER_ARGS, flags="device: cpu"):
        files = {"__init__": "", "srt/__init__": "", "srt/arg_groups/__init__": "", "srt/server_args": source}
        files["srt/environ"] = "import os\nNOTED = os.getenv('NOTED')"
        for file, content in files.items():
            write(content + "\nimport sglang.srt.environ" * (file == "srt/server_args"), f"e/sglang/{file}.py", False)
        write(f"Name: sglang\nVersion: {release}", "e/sglang-0.dist-info/METADATA", whole=False)
        monkeypatch.setenv("PYTHONPATH", "e")
        return cli("lint", "--deep", write(f"{model}\nargs: {{served-model-name: {name}, {flags}}}\n{text}"), *options)

    return run


def test_a_pass_is_counted_and_nothing_comes_from_the_working_folder(lint_deep, write):
    write("raise SystemExit", "argparse.py", whole=False)
    result = lint_deep("fine")
    assert (result.status, "[not-checked]" in result.out) == (0, False)
    assert "1 passed, 0 refused, 0 could not be checked" in result.err


@pytest.mark.parametrize(
    ("name", "changes", "why"),
    [
        ("import", {}, "a package that is missing here: No module named 'no_such_package'"),
        ("listen", {}, "would use the network"),
        ("die", {}, "ended without an answer"),
        ("stumble", {}, "crashed without a GPU and weights: AttributeError"),
        ("fine", {"release": "1.0.1"}, "the recipe is for sglang@0.5.23, and"),
        ("fine", {"source": "class ServerArgs: ..."}, "lint cannot drive the engine"),
        ("fine", {"model": "model: {path: org/model}"}, "the config of org/model is not on this host"),
        ("fine", {"model": "model: {path: org/model, config: {hidden_size: 64}}"}, "lacks architectures"),
        ("fine", {"flags": "tp-size: 1"}, "the recipe names no GPU"),
        ("fine", {"flags": "tp-size: 1", "model": MODEL + "\nhardware: {gpu: Z9}"}, "does not know the GPU Z9"),
    ],
)
def test_what_cannot_be_checked_says_why_and_is_no_pass(lint_deep, name, changes, why):
    result = lint_deep(name, "", "--strict", **changes)
    assert why in result.out
    assert ("[not-checked]" in result.out, "[engine-refuses]" in result.out, result.status) == (True, False, 1)
    assert "0 passed, 0 refused, 1 could not be checked" in result.err


def test_a_check_that_hangs_is_ended(lint_deep, monkeypatch):
    monkeypatch.setattr("lsgctl.lint.deep.oracle._SECONDS", 0.2)
    assert "did not end within 0.2 s" in lint_deep("hang").out


def test_no_process_outlives_a_killed_lint(lint_deep):
    lint_deep("fine")
    command = [sys.executable, "-m", "lsgctl", "lint", "--deep", "r.yaml", "--set", "args.served-model-name=hang"]
    with subprocess.Popen(command) as lint:

        def all_four():  # The worker, its watcher, the import, and the fork that hangs.
            children = psutil.Process(lint.pid).children(recursive=True)
            return len(children) >= 4 and children

        children = eventually(all_four)
        lint.kill()
    assert eventually(lambda: all(is_gone(each.pid) for each in children), seconds=10)


def test_a_check_writes_no_file(lint_deep, tmp_path):
    assert "would write to" in lint_deep("write", f"env: {{TARGET: {tmp_path}/made}}").out
    assert not Path("made").exists()


def test_a_variable_that_is_read_at_import_counts_for_its_own_variant_alone(lint_deep):
    result = lint_deep("at-import", "variants: {set: {env: {NOTED: x}}, other: {env: {OTHER: x}}}")
    assert "it was read at import (in variant set)" in result.out
    assert "2 passed, 1 refused" in result.err


def test_the_engine_gets_no_secret_and_no_untrusted_setting(lint_deep, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "marked-secret")
    flags = 'device: cpu, api-key: !secret "env:MY_TOKEN", admin-api-key: marked-key, trust-remote-code: true'
    text = "env: {LD_PRELOAD: marked.so, PLAIN: marked-plain}"
    (echo,) = (each["message"] for each in lint_deep("echo", text, "--format", "json", flags=flags).json
               if each["rule"] == "engine-refuses")  # fmt: skip
    assert (echo.count("marked"), "marked-plain" in echo, "trust-remote-code" in echo) == (1, True, False)
    assert "checked without LD_PRELOAD" in lint_deep("fine", text).out


def test_the_interpreter_is_chosen_as_for_serve(lint_deep, write, cli):
    site = write("schema: 1\nengines: {sglang: /no/python}", "site.yaml", whole=False)
    assert "cannot run the engine's interpreter /no/python" in lint_deep("fine", "", "--site", site).out
    assert "1 passed" in lint_deep("fine", "", "--site", site, "--python", sys.executable).err
    assert cli("lint", "r.yaml", "--python", sys.executable).status == 2
