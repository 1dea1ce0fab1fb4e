import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.tools import run_tool

ROOT = Path(__file__).parent.parent


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_light_install_works_outside_the_checkout(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    uv = str(Path(sys.executable).with_name("uv"))
    run_tool(uv, "venv", "--python", sys.executable, "env")
    if source == "wheel":
        run_tool(uv, "build", "--wheel", "--out-dir", "dist", ROOT)
    run_tool(uv, "pip", "install", "--python", "env", next(Path("dist").glob("*.whl"), f"git+{ROOT.as_uri()}"))
    launch = json.loads(subprocess.check_output(["env/bin/lsgctl", "render", "granite-3.1-1b/cpu", "--format", "json"]))
    assert launch["env"]["LSG_ENGINE"] == "hybrid"
    assert subprocess.run(["env/bin/lsgctl", "lint", "--strict", "glm-5.2/gb300-tp4-c1"]).returncode == 0
    explained = subprocess.check_output(["env/bin/lsgctl", "explain", "deepseek-v4.1-flash/3090-tp2"], text=True)
    assert ("deepseek-v4.1-flash/3090-tp2.yaml:17" in explained, "site-packages" in explained) == (True, False)
    (packages,) = Path("env").glob("lib/*/site-packages")
    assert list(packages.glob("lsg_engine/**/*.cpp"))
    assert (packages / "lsg_ampere/as_sm86.h").exists()
    assert (packages / "lsg_cpu/native/attention.hpp").exists()
    assert (packages / "lsgctl/py.typed").exists()
    assert not (packages / "torch").exists()
