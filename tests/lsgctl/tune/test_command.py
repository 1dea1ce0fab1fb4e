"""`tune` on the stand-in server, with effects so large that a busy host cannot hide them."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from benchmarks.harness.mock import mock_environment
from benchmarks.tune.plants import RECIPE
from lsgctl.serve.records import runs
from tests.support.serving import INTERRUPTIBLE, eventually

pytestmark = pytest.mark.slow
BRIEF = ["--requests", "6", "--output-tokens", "3", "--input-tokens", "4", "--out", "out", "--format", "json"]


@pytest.fixture
def planted(write, monkeypatch, tmp_path):
    def plant(plants, live=()):
        for name, value in mock_environment(tmp_path, {"ms": 8, "plants": plants, "live": live}).items():
            monkeypatch.setenv(name, value)
        return write(f"# Keep this comment.\n{RECIPE.read_text()}", whole=False)

    return plant


def test_the_winner_is_pinned_with_its_cost_and_faulty_options_are_dropped_with_the_reason(planted, cli):
    plants = {
        "LK_THREADS=10": {"alone": 0.1, "first": 2},
        "LK_POOL_INFLIGHT=1": "crashes",
        "LK_POOL_INFLIGHT=2": "hangs",
        "LK_POOL_INFLIGHT=3": "babbles",
        "LK_THREADS=7": 3,
        "LK_THREADS=15": 3,
    }
    tries = ["--only", "threads", "--try", "env.LK_POOL_INFLIGHT=1,2,3", "--min-change", "20", "--stall-timeout", "2"]
    command = ["tune", planted(plants, ["LK_THREADS"]), *tries, *BRIEF]
    first = cli(*command)
    assert first.status == 0, first.err
    rows = {row["setting"].removeprefix("env.LK_"): row for row in first.json["options"]}
    assert [rows[f"POOL_INFLIGHT={number}"]["outcome"] for number in (1, 2, 3)] == ["dropped"] * 3
    assert "stalled" in rows["POOL_INFLIGHT=2"]["reason"]
    assert "6 of 6 greedy answers changed beyond rounding" in rows["POOL_INFLIGHT=3"]["reason"]
    assert (rows["THREADS=7"]["starts"], rows["THREADS=7"]["outcome"]) == (0, "not chosen")
    assert first.json["winner"] == {"env.LK_THREADS": "10"}
    assert "but TTFT p50" in first.json["result"]

    started = len(runs.all_runs())
    again = cli(*command, "--pin")
    assert (again.json, len(runs.all_runs())) == (first.json, started)
    text = Path("r.yaml").read_text()
    (pin,) = yaml.safe_load(text)["pins"]
    evidence = yaml.safe_load(Path(f"evidence/{pin['evidence']}.yaml").read_text())
    assert pin["env"] == evidence["setting"]["env"] == {"LK_THREADS": 10}
    assert (evidence["starts"]["baseline"] - evidence["starts"]["candidate"], evidence["verdict"]) == (2, "better")
    assert ("but TTFT p50" in pin["why"], text.startswith("# Keep this comment.")) == (True, True)
    assert cli("lint", "--strict", "r.yaml").status == 0
    assert "Better: env.LK_THREADS=10" in Path("out/report.html").read_text()


def test_an_interrupted_search_goes_on_and_changes_nothing_if_nothing_is_better(planted, cli):
    before = Path(planted({"LK_POOL_NO_STAGE=0": "rounds"})).read_text()
    command = ["tune", "r.yaml", "--only", "fill-path", "--min-change", "70", "--pin", *BRIEF]
    with subprocess.Popen([*INTERRUPTIBLE, *command], stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: Path("out/samples.json").exists() or process.poll(), 120)
        process.send_signal(signal.SIGINT)
        assert "run the same command again" in process.stderr.read()
    (kept,) = json.loads(Path("out/samples.json").read_text())["arms"]
    result = cli(*command)
    assert (result.status, result.json["better"], Path("r.yaml").read_text()) == (0, False, before)
    assert result.json["options"][0]["outcome"] == "not chosen"
    assert json.loads(Path("out/samples.json").read_text())["arms"][0] == kept
    assert not any(run.is_alive for run in runs.all_runs())


def test_a_budget_too_short_for_one_start_says_so(planted, cli, monkeypatch):
    monkeypatch.setenv("MOCK", "stalls")
    result = cli("tune", planted({}), "--minutes", "0.01", *BRIEF)
    assert (result.status, "the time ran out before the recipe was measured once" in result.err) == (1, True)
