from pathlib import Path

import pytest

from tests.support.serving import lsgctl


@pytest.mark.parametrize("command", ["import a.sh --engine sglang@0.5.23", "render r.yaml", "export r.yaml --to k8s"])
def test_results_are_utf_8_in_an_ascii_locale(write, command):
    write("model: {path: org/größe}")
    Path("a.sh").write_text("sglang serve --model-path org/größe", encoding="utf-8")
    done = lsgctl(*command.split(), LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    assert (done.returncode, "org/größe" in done.stdout) == (0, True), done.stderr
